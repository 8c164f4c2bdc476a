// The dates between which a person may enter.

import { h } from '../public/dom.js';
import { field } from '../public/form.js';
import { siteTime } from '../ui/format.js';

/** @typedef {{from: string, until: string}} Validity */

/**
 * @param {Validity} [held]
 * @returns {{element: HTMLElement, changes: () => Partial<Validity>}} Changes holds only what the user altered.
 */
export function validityFields(held = { from: '', until: '' }) {
  const [from, until] = [dateField('Valid from', held.from), dateField('Valid until', held.until)];
  return {
    element: h('div', { class: 'stack' }, from.element, until.element, h('small', {}, 'By the site’s clock. A day without a time counts whole, and no day is no limit.')),
    changes: () => ({ from: from.change(), until: until.change() }),
  };
}

/**
 * @param {string} label
 * @param {string} held Such as 2027-01-31 or 2027-01-31 17:00.
 */
function dateField(label, held) {
  const day = h('input', { type: 'date', value: held.slice(0, 10) });
  const time = h('input', { type: 'time', value: held.slice(11), ariaLabel: `${label}: time of day` });
  return {
    // A time without its day must not pass for no limit.
    element: h('div', { class: 'columns date', oninput: () => (day.required = time.value !== '') }, field(label, day), time),
    change() {
      const value = day.value && `${day.value} ${time.value}`.trim();
      return value === held ? undefined : value;
    },
  };
}

/**
 * @param {Validity} validity
 * @returns {string}
 */
export function sayValidity({ from, until }) {
  if (from && until) return `${siteTime(from)} to ${siteTime(until)}`;
  return from ? `From ${siteTime(from)}` : until ? `Until ${siteTime(until)}` : 'Without limit';
}
