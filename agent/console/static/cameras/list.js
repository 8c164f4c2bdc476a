// The Cameras page.

import { api } from '../public/api.js';
import { h } from '../public/dom.js';
import { explain } from '../public/form.js';
import { line } from '../ui/format.js';
import { heading, link } from '../ui/parts.js';
import { poll, redraw } from '../ui/refresh.js';
import { may } from '../ui/roles.js';
import { noCameras, stateBadge, still } from './parts.js';

/** @type {import('../shell.js').Page} */
export async function camerasPage({ me, signal }) {
  const admin = may(me, 'admin');
  const add = link('Add a camera', '#/add-camera', { class: 'primary', icon: 'plus' });
  const list = h('div', { class: 'wall compact' });
  let drawn = '';

  /** @param {import('../public/api.js').Schemas['Camera']} camera */
  const cameraCard = (camera) => h('section', { class: 'card camera' },
    still(camera),
    h('div', { class: 'heading' }, h('h2', {}, camera.name), stateBadge(camera)),
    h('div', { class: 'stack' },
      h('div', { class: 'words' },
        h('small', {}, camera.url),
        h('small', {}, line(camera.width > 0 && `${camera.width} × ${camera.height}`, camera.zone.right > 0 ? 'faces count in a zone' : 'faces count anywhere'))),
      camera.fault && h('p', { class: 'notice bad' }, explain(camera.fault)),
      admin && link('Settings and zone', `#/cameras/${encodeURIComponent(camera.name)}`)));

  const unreachable = await poll(signal, async () => {
    const { cameras } = await api('get', 'cameras', { signal });
    // Drawing fetches the snapshots, so it waits for a change.
    const states = JSON.stringify(cameras.map(({ name, state, fault }) => [name, state, fault]));
    if (states === drawn) return;
    drawn = states;
    add.hidden = !cameras.length;
    redraw(list, !cameras.length && noCameras(me), ...cameras.map(cameraCard));
  });
  return [heading('Cameras', admin && add), unreachable, list];
}
