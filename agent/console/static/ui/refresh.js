// Keeps a page up to date.

import { fill, h } from '../public/dom.js';
import { explain } from '../public/form.js';

/**
 * Calls update now, and then every few seconds while the tab is in view.
 * @param {AbortSignal} signal Ends it.
 * @param {() => Promise<void>} update
 * @returns {Promise<HTMLElement>} A notice, which shows while the updates fail.
 */
export async function poll(signal, update) {
  await update();
  const notice = h('p', { class: 'notice bad', role: 'alert' });
  const later = () => setTimeout(async () => {
    if (signal.aborted) return;
    if (!document.hidden) redraw(notice, await update().then(() => '', explain));
    later();
  }, 2500);
  later();
  return notice;
}

/**
 * Fills an element only if that would change it, so that the focus, a selection and a screen reader are left in peace.
 * @param {Element} element
 * @param {...import('../public/dom.js').Child} children
 */
export function redraw(element, ...children) {
  const draft = /** @type {Element} */ (element.cloneNode());
  fill(draft, ...children);
  if (!draft.isEqualNode(element)) element.replaceChildren(...draft.childNodes);
}

/**
 * Wraps a load so that each call cancels the one before, and a slow answer cannot replace a newer one.
 * @param {AbortSignal} signal Cancels the last.
 * @param {(signal: AbortSignal) => Promise<void>} load
 * @returns {() => Promise<void>}
 */
export function newest(signal, load) {
  let last = new AbortController();
  signal.addEventListener('abort', () => last.abort());
  return () => {
    last.abort();
    last = new AbortController();
    return load(last.signal);
  };
}
