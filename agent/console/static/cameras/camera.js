// The pages that add a camera and change one.

import { api } from '../public/api.js';
import { h } from '../public/dom.js';
import { explain, form } from '../public/form.js';
import { ask } from '../ui/dialog.js';
import { back, button, card, heading, lockNote } from '../ui/parts.js';
import { poll, redraw } from '../ui/refresh.js';
import { toast } from '../ui/toast.js';
import { connectionTest } from './connection-test.js';
import { cameraFields } from './fields.js';
import { still } from './parts.js';
import { wholePicture, zoneEditor } from './zone-editor.js';

/** @typedef {import('../public/api.js').Schemas['Camera']} Camera */

/** @type {import('../shell.js').Page} */
export async function addCameraPage({ signal }) {
  const { elements, changes } = cameraFields();
  const test = connectionTest(changes, signal);
  const add = async () => {
    await api('post', 'cameras', { body: changes() });
    location.hash = '#/';
  };
  return [
    back('Cameras', '#/cameras'),
    heading('Add a camera'),
    h('div', { class: 'split even' },
      h('div', { class: 'card' }, form(elements, [h('button', { class: 'primary' }, 'Add the camera'), test.button], add)),
      h('div', { class: 'stack' }, test.result, card('Finding the address', null,
        h('p', { class: 'quiet' }, 'Look for “RTSP” in the camera’s own settings or manual. Its smaller stream is often enough, and costs the device less.'),
        h('p', { class: 'quiet' }, 'A USB or CSI camera is named in the configuration file on the device, and then appears here.')))),
  ];
}

/** @type {import('../shell.js').Page} */
export async function cameraPage({ id, signal, reload }) {
  const camera = await find(id, signal);
  const fault = h('p', { class: 'notice bad' });
  const picture = h('div');
  let size = '';
  // A new address, password or turn restarts the camera, so its picture may come only after the page.
  const unreachable = await poll(signal, async () => {
    const now = await find(id, signal);
    redraw(fault, now.fault && explain(now.fault));
    if (now.state !== 'live' || !picture.querySelector('img') || size !== `${now.width} ${now.height}`) redraw(picture, still(now));
    size = `${now.width} ${now.height}`;
  });
  const params = { camera: id };
  const { elements, changes } = cameraFields(camera);
  const test = connectionTest(() => ({ ...changes(), name: id }), signal);

  async function save() {
    await api('patch', 'cameras/{camera}', { params, body: changes() });
    toast('The settings are saved.');
    reload();
  }

  const remove = () => ask({
    title: 'Remove this camera?',
    content: [h('p', {}, 'Lintel will stop watching ', h('strong', {}, id), '. Its past events stay.')],
    verb: 'Remove the camera',
    danger: true,
    submit: () => api('delete', 'cameras/{camera}', { params }).then(() => location.replace('#/cameras')),
  });

  const buttons = [h('button', { class: 'primary' }, 'Save'), /^(rtsp|http)s?:/.test(camera.url) && test.button];
  return [
    back('Cameras', '#/cameras'),
    heading(id, !camera.locked.includes('url') && button('Remove', remove, { class: 'danger' })),
    unreachable,
    fault,
    h('div', { class: 'split even' }, zoneCard(camera, picture), h('div', { class: 'stack' }, card('Settings', null, form(elements, buttons, save)), test.result)),
  ];
}

/**
 * @param {string} name
 * @param {AbortSignal} signal
 */
async function find(name, signal) {
  const camera = (await api('get', 'cameras', { signal })).cameras.find((each) => each.name === name);
  if (!camera) throw new Error('There is no camera of that name.');
  return camera;
}

/**
 * @param {Camera} camera
 * @param {HTMLElement} picture
 */
function zoneCard(camera, picture) {
  const editor = zoneEditor(picture, camera.zone.right ? camera.zone : wholePicture);
  if (camera.locked.includes('zone')) {
    editor.element.inert = true;
    return card('Zone', null, editor.element, lockNote());
  }

  async function save() {
    const zone = editor.get();
    const whole = zone.right - zone.left === 1 && zone.bottom - zone.top === 1;
    await api('patch', 'cameras/{camera}', { params: { camera: camera.name }, body: { zone: whole ? { left: 0, top: 0, right: 0, bottom: 0 } : zone } });
    toast('The zone is saved.');
  }
  const hint = h('small', {}, 'Only faces whose centre is in the zone count. Drag across the picture to draw it. Drag an edge, or tab to it and use the arrow keys.');
  return card('Zone', null, form([editor.element, hint], [h('button', { class: 'primary' }, 'Save the zone'), button('Whole picture', () => editor.set(wholePicture))], save));
}
