// Modal dialogs. The browser keeps the focus inside one, and closes it on Escape.

import { h } from '../public/dom.js';
import { form } from '../public/form.js';
import { icon } from './icons.js';

/** @typedef {import('../public/dom.js').Child} Child */

/**
 * @param {string} title
 * @param {...Child} content
 * @returns {HTMLDialogElement}
 */
export function dialog(title, ...content) {
  const element = h('dialog', { class: 'card stack', ariaLabel: title, onclose: () => element.remove() },
    h('h2', {}, title),
    ...content,
    h('button', { class: 'plain dismiss', ariaLabel: 'Close', onclick: () => element.close() }, icon('close')));
  document.body.append(element);
  element.showModal();
  return element;
}

/**
 * Shows a form, which closes once submit has succeeded.
 * @param {{title: string, content: Child[], verb: string, danger?: boolean, submit: () => Promise<unknown>}} options
 */
export function ask({ title, content, verb, danger, submit }) {
  const cancel = h('button', { type: 'button', onclick: () => element.close() }, 'Cancel');
  const confirm = h('button', { class: danger ? 'primary danger' : 'primary' }, verb);
  const element = dialog(title, form(content, [cancel, confirm], async () => {
    await submit();
    element.close();
  }));
}
