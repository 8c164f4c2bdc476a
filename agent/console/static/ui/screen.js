// A camera's live picture, in a frame of its shape.

import '../player.js';
import { h } from '../public/dom.js';

/**
 * @param {import('../public/api.js').Schemas['Camera']} camera
 * @returns {HTMLElement}
 */
export function player(camera) {
  const element = document.createElement('lintel-player');
  element.setAttribute('camera', camera.name);
  return screen(camera, element);
}

/**
 * @param {{width: number, height: number}} size Zero until the camera has sent a frame.
 * @param {...import('../public/dom.js').Child} content
 * @returns {HTMLElement}
 */
export function screen({ width, height }, ...content) {
  const element = h('div', { class: 'screen' }, ...content);
  if (width) element.style.aspectRatio = `${width} / ${height}`;
  return element;
}
