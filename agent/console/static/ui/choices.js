// Several choices among names, as a row of chips.

import { h } from '../public/dom.js';

/**
 * @param {string} legend
 * @param {string[]} names
 * @param {string[]} [ticked] These are offered even if they are no longer among the names.
 * @returns {{element: HTMLElement, value: () => string[], clear: () => void}} The element hides if there is nothing to choose.
 */
export function choices(legend, names, ticked = []) {
  // A long list scrolls, which must not hide what is ticked.
  const boxes = [...new Set(names.length > 8 ? [...ticked, ...names] : [...names, ...ticked])].map((value) => h('input', { type: 'checkbox', value, checked: ticked.includes(value) }));
  return {
    element: h('fieldset', { hidden: !boxes.length }, h('legend', {}, legend), h('div', { class: 'chips' }, ...boxes.map((box) => h('label', {}, box, box.value)))),
    value: () => boxes.filter(({ checked }) => checked).map(({ value }) => value),
    clear: () => boxes.forEach((box) => (box.checked = false)),
  };
}
