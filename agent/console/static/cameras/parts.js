// How a camera is shown, on any page.

import { url } from '../public/api.js';
import { h } from '../public/dom.js';
import { badge, empty, link } from '../ui/parts.js';
import { may } from '../ui/roles.js';
import { screen } from '../ui/screen.js';

/** @typedef {import('../public/api.js').Schemas} Schemas */

/** @type {Record<Schemas['Camera']['state'], [string, import('../ui/parts.js').Tone]>} */
const states = { starting: ['Connecting', 'neutral'], live: ['Live', 'good'], fault: ['Not working', 'bad'] };

/**
 * @param {Schemas['Camera']} camera
 * @returns {HTMLElement}
 */
export function stateBadge({ state }) {
  return badge(...states[state]);
}

/**
 * @param {Schemas['Camera']} camera
 * @param {import('../public/dom.js').Child} [over]
 * @returns {HTMLElement} Its newest frame, or why there is none.
 */
export function still(camera, over) {
  if (camera.state !== 'live') return screen(camera, h('p', {}, camera.state === 'fault' ? 'No picture. Lintel keeps trying.' : 'Connecting…'));
  // For an address that the page has shown, a browser gives the old picture without asking.
  const src = `${url('cameras/{camera}/snapshot', { camera: camera.name })}?${Date.now()}`;
  const image = h('img', { src, alt: '', draggable: false, onerror: () => image.remove() });
  return screen(camera, image, over);
}

/**
 * @param {Schemas['Caller']} me
 * @returns {HTMLElement}
 */
export function noCameras(me) {
  const admin = may(me, 'admin');
  return empty('camera', 'No camera yet', admin ? 'Add a network camera by its RTSP or MJPEG address.' : 'Ask an admin to add one.',
    admin && link('Add a camera', '#/add-camera', { class: 'primary', icon: 'plus' }));
}
