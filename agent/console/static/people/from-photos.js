// Enrols photos and folders that are dropped or chosen.

import { h } from '../public/dom.js';
import { field } from '../public/form.js';
import { button, symbol } from '../ui/parts.js';
import { complain, toast } from '../ui/toast.js';
import { chosen, dropped } from './files.js';
import { nameFiles } from './naming.js';
import { uploads } from './uploads.js';

/**
 * @param {HTMLInputElement} name
 * @param {AbortSignal} signal
 * @returns {HTMLElement[]}
 */
export function fromPhotos(name, signal) {
  const queue = uploads(signal);

  /** @param {import('./files.js').Picked[]} files */
  function take(files) {
    if (files.length) nameFiles(files, name.value.trim(), queue.add);
    else toast('There are no photos in that.', 'bad');
  }

  const photos = h('input', { name: 'photos', type: 'file', multiple: true, accept: 'image/*,.heic,.heif', hidden: true });
  const folder = h('input', { name: 'folder', type: 'file', webkitdirectory: true, hidden: true });
  for (const input of [photos, folder]) {
    input.onchange = () => {
      take(chosen(input.files ?? []));
      input.value = '';
    };
  }

  const target = h('div', { class: 'empty drop' },
    symbol('upload', 'good'),
    h('h2', {}, 'Drop photos or a folder here'),
    h('p', { class: 'quiet' }, 'Sharp, well lit and facing the camera is best. Enrol only people who have agreed to it.'),
    h('div', { class: 'actions' }, button('Choose photos', () => photos.click(), { class: 'primary' }), button('Choose a folder', () => folder.click())),
    photos, folder);

  // The whole window takes a drop: one that missed would replace the console with the picture.
  for (const type of /** @type {const} */ (['dragover', 'dragleave', 'drop'])) {
    addEventListener(type, (event) => {
      if (!event.dataTransfer?.types.includes('Files')) return;
      event.preventDefault();
      target.classList.toggle('over', type === 'dragover');
      if (type === 'drop') dropped(event.dataTransfer).then(take).catch(complain);
    }, { signal });
  }

  const hint = name.readOnly ? undefined : 'Leave it empty to take the names of several people from their folders or files.';
  return [h('div', { class: 'card stack' }, field('Name', name, hint), target), queue.element];
}
