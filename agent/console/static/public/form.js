// Forms: labelled fields, and a submission that says what went wrong.

import { h } from './dom.js';

let fields = 0;

/**
 * @param {string} label
 * @param {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} control
 * @param {string} [hint]
 * @returns {HTMLElement}
 */
export function field(label, control, hint) {
  control.id = `field-${++fields}`;
  const help = hint && h('small', { id: `${control.id}-hint` }, hint);
  if (help) control.setAttribute('aria-describedby', help.id);
  return h('div', { class: 'field' }, h('label', { htmlFor: control.id }, label), control, help);
}

/**
 * Runs submit once at a time, and shows its failure above the buttons.
 * @param {import('./dom.js').Child[]} content
 * @param {import('./dom.js').Child[]} buttons
 * @param {() => Promise<unknown>} submit
 * @returns {HTMLFormElement}
 */
export function form(content, buttons, submit) {
  const problem = h('p', { class: 'notice bad', role: 'alert' });
  const element = h('form', { class: 'stack' }, ...content, problem, h('div', { class: 'actions' }, ...buttons));
  element.addEventListener('input', () => (problem.textContent = ''));
  element.addEventListener('submit', (event) => {
    event.preventDefault();
    void busy(event.submitter ?? element, async () => {
      problem.textContent = '';
      await submit().catch((error) => (problem.textContent = explain(error)));
    });
  });
  return element;
}

/**
 * Runs work unless the control is at work already. Disabling it would lose the keyboard's place.
 * @param {HTMLElement} control
 * @param {() => unknown} work
 */
export async function busy(control, work) {
  if (control.hasAttribute('aria-disabled')) return;
  control.setAttribute('aria-disabled', 'true');
  try {
    await work();
  } finally {
    control.removeAttribute('aria-disabled');
  }
}

/**
 * Makes a sentence of an error, or of a phrase from the server.
 * @param {unknown} error
 * @returns {string}
 */
export function explain(error) {
  const text = error instanceof Error ? error.message : String(error);
  return text.replace(/^[a-z]+(?= )/, (word) => word[0].toUpperCase() + word.slice(1)).replace(/[^.?!]$/, '$&.');
}

/**
 * @param {string} [label]
 * @returns {[HTMLInputElement, HTMLElement]} The input for a password that is being chosen, and its field.
 */
export function newPassword(label = 'Password') {
  const input = h('input', { name: 'password', type: 'password', autocomplete: 'new-password', required: true, minLength: 8, maxLength: 256 });
  return [input, field(label, input, 'Eight characters or more.')];
}
