// The editor of a rule's weekly hours.

import { fill, h } from '../public/dom.js';
import { field } from '../public/form.js';
import { choices } from '../ui/choices.js';
import { button, select } from '../ui/parts.js';
import { always, dayNames, midnight, readHours, wholeDay, writeHours } from './hours.js';
import { week } from './week.js';

/** @typedef {import('./hours.js').Period} Period */

/** @type {Period} */
const officeHours = { days: [0, 1, 2, 3, 4], from: '08:00', until: '18:00' };

/**
 * @param {string} [hours] Absent for a new rule.
 * @returns {{element: HTMLElement, value: () => string}}
 */
export function hoursEditor(hours = writeHours([officeHours])) {
  const known = readHours(hours);
  const start = !known ? 'text' : always(known) ? 'always' : 'periods';
  const mode = select('when', [['periods', 'At chosen hours'], ['always', 'At any time, on holidays too'], ['text', 'Written as text']], start);
  const text = h('input', { name: 'hours', value: hours, required: true, autocomplete: 'off', autocapitalize: 'none', spellcheck: false });
  const list = h('div', { class: 'stack' });
  const picture = h('div');
  /** @type {ReturnType<typeof periodEditor>[]} */
  let editors = [];
  const periods = () => editors.map((editor) => editor.value());
  const more = button('Add more hours', () => add({ ...officeHours, days: [] }).querySelector('input')?.focus(), { icon: 'plus' });
  // A disabled fieldset is not validated.
  const panes = {
    periods: h('fieldset', { class: 'stack' }, list, h('div', {}, more)),
    text: h('fieldset', {}, field('Hours', text, 'Such as mon-fri 08:00-18:00, sat 22:00-02:00, holidays 10:00-12:00')),
  };
  let shown = start;

  /** @param {Period} period */
  function add(period) {
    const editor = periodEditor(period, () => {
      editors = editors.filter((each) => each !== editor);
      editor.element.remove();
      more.focus();
      draw();
    });
    editors.push(editor);
    return list.appendChild(editor.element);
  }

  /** @param {Period[] | undefined} read */
  function load(read) {
    editors = [];
    fill(list);
    (read ?? []).forEach(add);
  }

  function draw() {
    for (const [name, pane] of Object.entries(panes)) pane.hidden = pane.disabled = name !== shown;
    const drawn = shown === 'periods' ? periods() : shown === 'text' && readHours(text.value);
    fill(picture, drawn && week(drawn));
    picture.hidden = !drawn;
  }

  mode.onchange = () => {
    if (shown === 'periods') text.value = writeHours(periods().filter(({ days }) => days.length)) || text.value;
    if (shown === 'text') load(readHours(text.value));
    shown = mode.value;
    draw();
  };
  load(start === 'always' ? [officeHours] : known);
  draw();
  return {
    element: h('div', { class: 'stack', oninput: draw }, field('When', mode), panes.periods, panes.text, picture),
    value: () => (shown === 'always' ? 'always' : shown === 'text' ? text.value : writeHours(checked(periods()))),
  };
}

/**
 * Hours without days would be read as every day's.
 * @param {Period[]} periods
 */
function checked(periods) {
  if (!periods.length) throw new Error('Add some hours.');
  if (periods.some(({ days }) => !days.length)) throw new Error('Some of the hours have no day. Choose their days, or remove them.');
  if (periods.some((period) => period.from === period.until && !wholeDay(period))) throw new Error('Some of the hours end when they begin. For a whole day, tick “All day”.');
  return periods;
}

/**
 * @param {Period} period
 * @param {() => void} remove
 */
function periodEditor(period, remove) {
  const days = choices('Days', dayNames, period.days.map((day) => dayNames[day]));
  const whole = h('input', { type: 'checkbox', checked: wholeDay(period) });
  const times = whole.checked ? officeHours : period;
  const [from, until] = [times.from, times.until].map((value) => h('input', { type: 'time', value, required: true }));
  const span = h('fieldset', { class: 'columns' }, field('From', from), field('Until', until));
  const overnight = h('small', {}, 'It ends on the next day.');
  const value = () => ({ days: days.value().map((name) => dayNames.indexOf(name)), from: whole.checked ? midnight : from.value, until: whole.checked ? midnight : until.value });

  function adjust() {
    span.hidden = span.disabled = whole.checked;
    overnight.hidden = whole.checked || !(midnight < until.value && until.value < from.value);
  }
  adjust();
  const foot = h('div', { class: 'heading' }, field('All day', whole), button('Remove', remove, { class: 'plain', ariaLabel: 'Remove these hours' }));
  return { element: h('div', { class: 'period stack', oninput: adjust }, days.element, span, overnight, foot), value };
}
