// Enrols photos and folders that are dropped or chosen.

import { h } from '../public/dom.js';
import { field } from '../public/form.js';
import { dropZone } from '../ui/drop.js';
import { button } from '../ui/parts.js';
import { toast } from '../ui/toast.js';
import { chosen, dropped } from './files.js';
import { sayGrant } from './grant.js';
import { nameFiles } from './naming.js';
import { uploads } from './uploads.js';

/**
 * @param {HTMLInputElement} name
 * @param {import('./grant.js').GrantFields} grant
 * @param {AbortSignal} signal
 * @returns {HTMLElement[]}
 */
export function fromPhotos(name, grant, signal) {
  // Whoever is added next starts with no door.
  const queue = uploads(signal, (used) => sayGrant(used) === sayGrant(grant.value()) && grant.clear());

  /** @param {import('./files.js').Picked[]} files */
  function take(files) {
    const given = grant.value();
    if (files.length) nameFiles(files, name.value.trim(), sayGrant(given), (named) => queue.add(named.map((each) => ({ ...each, grant: given }))));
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

  const target = dropZone('Drop photos or a folder here', 'Sharp, well lit and facing the camera is best. Enrol only people who have agreed to it.',
    [button('Choose photos', () => photos.click(), { class: 'primary' }), button('Choose a folder', () => folder.click()), photos, folder],
    (transfer) => dropped(transfer).then(take), signal);

  const hint = name.readOnly ? undefined : 'Leave it empty to take the names of several people from their folders or files.';
  return [h('div', { class: 'card stack' }, field('Name', name, hint), grant.element, target), queue.element];
}
