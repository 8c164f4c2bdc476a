// A rectangle over a picture, drawn by touch, mouse or keyboard.

import { h } from '../public/dom.js';

/** @typedef {{left: number, top: number, right: number, bottom: number}} Zone Edges, as shares of the picture. */
/** @typedef {keyof Zone} Edge */

/** @type {Readonly<Zone>} */
export const wholePicture = { left: 0, top: 0, right: 1, bottom: 1 };

/** @type {Edge[]} */
const edges = ['left', 'top', 'right', 'bottom'];
const smallest = 0.05;
const keyStep = 0.02;
/** @type {Record<string, number | undefined>} */
const arrows = { ArrowLeft: -keyStep, ArrowUp: -keyStep, ArrowRight: keyStep, ArrowDown: keyStep };

/**
 * @param {HTMLElement} picture
 * @param {Zone} zone
 * @returns {{element: HTMLElement, get: () => Zone, set: (zone: Zone) => void}}
 */
export function zoneEditor(picture, zone) {
  const handles = edges.map((edge) => h('div', {
    class: `handle ${edge}`, role: 'slider', tabIndex: 0, ariaLabel: `The zone’s ${edge} edge`,
    onkeydown: (event) => {
      const step = arrows[event.key];
      if (!step) return;
      event.preventDefault();
      set(withEdge(zone, edge, zone[edge] + step));
    },
  }));
  const box = h('div', { class: 'zone' }, ...handles);
  const element = h('div', { class: 'zone-editor' }, picture, h('div', { class: 'zone-shade' }, h('div')), box);

  /** @param {Zone} next */
  function set(next) {
    zone = next;
    edges.forEach((edge, i) => {
      element.style.setProperty(`--${edge}`, `${zone[edge] * 100}%`);
      handles[i].setAttribute('aria-valuenow', String(Math.round(zone[edge] * 100)));
    });
  }

  /** @param {PointerEvent} event */
  function place(event) {
    const frame = element.getBoundingClientRect();
    return { x: share((event.clientX - frame.left) / frame.width), y: share((event.clientY - frame.top) / frame.height) };
  }

  element.onpointerdown = (down) => {
    const from = place(down);
    const edge = edges.find((_, i) => handles[i] === down.target);
    element.setPointerCapture(down.pointerId);
    element.onpointermove = (move) => {
      const to = place(move);
      if (edge) {
        set(withEdge(zone, edge, edge === 'left' || edge === 'right' ? to.x : to.y));
      } else if (Math.abs(to.x - from.x) >= smallest && Math.abs(to.y - from.y) >= smallest) {
        set({ left: Math.min(from.x, to.x), top: Math.min(from.y, to.y), right: Math.max(from.x, to.x), bottom: Math.max(from.y, to.y) });
      }
    };
  };
  element.onpointerup = element.onpointercancel = () => (element.onpointermove = null);

  set(zone);
  return { element, get: () => zone, set };
}

/**
 * Moves one edge, stopping short of the opposite one.
 * @param {Zone} zone
 * @param {Edge} edge
 * @param {number} to
 * @returns {Zone}
 */
function withEdge(zone, edge, to) {
  const opposite = zone[edges[(edges.indexOf(edge) + 2) % 4]];
  const leading = edge === 'left' || edge === 'top';
  return { ...zone, [edge]: share(leading ? Math.min(to, opposite - smallest) : Math.max(to, opposite + smallest)) };
}

/**
 * @param {number} value
 * @returns {number} From 0 to 1, in thousandths.
 */
function share(value) {
  return Math.round(Math.min(1, Math.max(0, value)) * 1000) / 1000;
}
