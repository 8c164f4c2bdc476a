// A place to drop files.

import { h } from '../public/dom.js';
import { symbol } from './parts.js';
import { complain } from './toast.js';

/**
 * @param {string} title
 * @param {string} advice
 * @param {import('../public/dom.js').Child[]} actions The ways without dragging.
 * @param {(transfer: DataTransfer) => Promise<unknown>} take
 * @param {AbortSignal} signal
 * @returns {HTMLElement}
 */
export function dropZone(title, advice, actions, take, signal) {
  const target = h('div', { class: 'empty drop' }, symbol('upload', 'good'), h('h2', {}, title), h('p', { class: 'quiet' }, advice), h('div', { class: 'actions' }, ...actions));
  // The whole window takes a drop: one that missed would replace the console with the file.
  for (const type of /** @type {const} */ (['dragover', 'dragleave', 'drop'])) {
    addEventListener(type, (event) => {
      if (!event.dataTransfer?.types.includes('Files')) return;
      event.preventDefault();
      target.classList.toggle('over', type === 'dragover');
      if (type === 'drop') take(event.dataTransfer).catch(complain);
    }, { signal });
  }
  return target;
}
