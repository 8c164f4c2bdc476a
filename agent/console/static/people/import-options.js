// How to read a sheet that does not speak for itself. The server's refusals name the command's flags for these.

import { h } from '../public/dom.js';
import { field } from '../public/form.js';
import { button, select } from '../ui/parts.js';

const meanings = ['name', 'first name', 'last name', 'groups', 'doors', 'cards', 'facility', 'from', 'until', 'suspended',
  'consent given', 'consent how', 'consent until', 'consent text', 'consent withdrawn', 'guardian'];

/** @type {[string, string][]} */
const encodings = [
  ['', 'Unicode'], ['windows-1252', 'Western Europe, the Americas'], ['windows-1250', 'Central Europe'], ['windows-1251', 'Cyrillic'],
  ['windows-1253', 'Greek'], ['windows-1254', 'Turkish'], ['windows-1255', 'Hebrew'], ['windows-1256', 'Arabic'], ['windows-1257', 'Baltic'],
  ['windows-1258', 'Vietnamese'], ['windows-874', 'Thai'], ['shift_jis', 'Japanese'], ['euc-kr', 'Korean'], ['gbk', 'Simplified Chinese'], ['big5', 'Traditional Chinese'],
];

/**
 * @param {() => void} changed
 * @returns {{element: HTMLElement, value: () => {dates?: 'dmy' | 'mdy' | 'ymd', encoding: string, column: string[]}, offer: (refusal: string) => void}}
 *   Offer opens the options that a refusal asks for.
 */
export function readingOptions(changed) {
  const orders = /** @type {const} */ ([undefined, 'dmy', 'mdy', 'ymd']);
  const dates = select('dates', [['', 'As the file shows'], ['dmy', 'Day, month, year'], ['mdy', 'Month, day, year'], ['ymd', 'Year, month, day']]);
  const encoding = select('encoding', encodings);
  /** @type {{heading: HTMLInputElement, meaning: HTMLSelectElement}[]} */
  const columns = [];
  const list = h('div', { class: 'stack notices' });

  /** @param {string} value */
  function addColumn(value) {
    const heading = h('input', { value, autocomplete: 'off' });
    const meaning = select('meaning', [['', 'Choose'], ['ignore', 'nothing'], ...meanings.map((each) => /** @type {[string, string]} */ ([each, each]))]);
    columns.push({ heading, meaning });
    list.append(h('div', { class: 'columns' }, field('Column', heading), field('Holds', meaning)));
    return heading;
  }

  const element = h('details', { onchange: changed }, h('summary', {}, 'How to read it'), h('div', { class: 'stack' },
    h('div', { class: 'pairs' }, field('Order of dates', dates), field('Encoding', encoding)),
    list,
    h('div', {}, button('Explain a column', () => addColumn('').focus(), { icon: 'plus' }))));
  return {
    element,
    value: () => ({
      dates: orders[dates.selectedIndex],
      encoding: encoding.value,
      column: columns.filter(({ heading, meaning }) => heading.value && meaning.value).map(({ heading, meaning }) => `${heading.value}=${meaning.value}`),
    }),
    offer(refusal) {
      element.open ||= /--(column|dates|encoding)/.test(refusal);
      const unknown = /mean nothing to Lintel: \[(.*)\];/.exec(refusal)?.[1] ?? '';
      for (const [, name] of unknown.matchAll(/"([^"\\]*)"(?: |$)/g)) if (!columns.some(({ heading }) => heading.value === name)) addColumn(name);
    },
  };
}

/**
 * @param {string} refusal
 * @returns {string} The same, pointing at the options in place of the flags.
 */
export function withoutFlags(refusal) {
  return refusal
    .replace(/\[(".*")\]; say what each is, as with --column .*/, '$1; say what each holds')
    .replace(/ with `lintel people add`/g, ' under “Add a person”')
    .replace(/ \(--dates \w+\)/g, '')
    .replace(/,? (as with|such as|or add|or use) --(column|encoding) .*|(?<=say which|say what each holds)$/gm, (_, lead) => `${lead?.startsWith('or') ? ', or say so' : ''} under “How to read it”`);
}
