// Brief messages at the foot of the window.

import { h } from '../public/dom.js';
import { explain } from '../public/form.js';

/** The shell puts it on the page before it has anything to say, so that screen readers listen to it. */
export const toasts = h('div', { class: 'toasts', role: 'status' });

/**
 * @param {string} text
 * @param {'good' | 'bad'} [tone]
 */
export function toast(text, tone = 'good') {
  const message = h('p', { class: `notice ${tone}` }, text);
  toasts.replaceChildren(message);
  setTimeout(() => message.remove(), tone === 'bad' ? 10_000 : 4000);
}

/**
 * Shows a failure, unless it is only that the user left the page.
 * @param {unknown} error
 */
export function complain(error) {
  if (!(error instanceof DOMException && error.name === 'AbortError')) toast(explain(error), 'bad');
}
