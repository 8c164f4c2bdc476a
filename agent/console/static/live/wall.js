// Every camera's picture.

import { noCameras, stateBadge, still } from '../cameras/parts.js';
import { fill, h } from '../public/dom.js';
import { button } from '../ui/parts.js';
import { redraw } from '../ui/refresh.js';
import { player } from '../ui/screen.js';

/** @typedef {import('../public/api.js').Schemas} Schemas */

// Each may cost the device an encoder, and as MJPEG holds one of the six connections that a browser makes over plain HTTP.
const mostPlaying = 4;

/**
 * @param {Schemas['Caller']} me
 * @returns {{element: HTMLElement, update: (cameras: Schemas['Camera'][]) => void}}
 */
export function wall(me) {
  const element = h('div', { class: 'wall' });
  /** @type {{name: string, picture: HTMLElement, state: HTMLElement, showing?: string}[] | undefined} */
  let tiles;
  /** @type {Schemas['Camera'][]} */
  let cameras = [];
  /** @type {string[]} The cameras that the user asked to watch, the latest last. */
  const asked = [];

  function draw() {
    if (JSON.stringify(tiles?.map(({ name }) => name)) !== JSON.stringify(cameras.map(({ name }) => name))) {
      tiles = cameras.map(({ name }) => ({ name, picture: h('div'), state: h('div') }));
      fill(element, !tiles.length && noCameras(me), ...tiles.map(({ name, picture, state }) =>
        h('section', { class: 'card camera' }, picture, h('div', { class: 'heading' }, h('h2', {}, name), state))));
    }
    const playing = cameras.filter(({ state }) => state === 'live')
      .sort((a, b) => asked.lastIndexOf(b.name) - asked.lastIndexOf(a.name)).slice(0, mostPlaying);
    tiles?.forEach((tile, i) => {
      const camera = cameras[i];
      const showing = playing.includes(camera) ? 'playing' : camera.state;
      redraw(tile.state, stateBadge(camera));
      if (tile.showing === showing) return;
      tile.showing = showing;
      fill(tile.picture, showing === 'playing' ? player(camera) : still(camera, showing === 'live' && button('Watch', () => {
        asked.push(camera.name);
        draw();
      })));
    });
  }

  return {
    element,
    update(latest) {
      cameras = latest;
      draw();
    },
  };
}
