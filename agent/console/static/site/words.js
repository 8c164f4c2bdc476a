// A site's devices in plain words.

import { count } from '../ui/format.js';

/** @typedef {import('../public/api.js').Schemas} Schemas */

export const roleNames = { founder: 'Manager and founder', manager: 'Manager', door: 'Plain door', expelled: 'Expelled' };

/**
 * @param {Schemas['DeviceRole'] | undefined} role
 * @returns {boolean}
 */
export function manages(role) {
  return role === 'founder' || role === 'manager';
}

/**
 * @param {number} seconds
 * @returns {string}
 */
export function span(seconds) {
  if (seconds < 120) return count(seconds, 'second');
  if (seconds < 7200) return count(Math.floor(seconds / 60), 'minute');
  return seconds < 172800 ? count(Math.floor(seconds / 3600), 'hour') : count(Math.floor(seconds / 86400), 'day');
}

/**
 * @param {Schemas['Fleet']} site
 * @param {Schemas['Device']} device
 * @returns {[text: string, tone: import('../ui/parts.js').Tone] | undefined} Nothing for a device that this one does not hear.
 */
export function standing(site, device) {
  if (device.role === 'expelled' || site.role === 'expelled' || !(device.this || manages(site.role) || manages(device.role))) return undefined;
  if (device.in_step) return ['In step', 'good'];
  if (device.this && site.joining) return ['Catching up', 'warn'];
  if (device.stale >= 0) return [`Stale for ${span(device.stale)}`, device.stale < 120 ? 'warn' : 'bad'];
  return device.heard >= 0 && !device.this ? ['Catching up', 'warn'] : ['Not in touch', 'bad'];
}

/**
 * @param {Schemas['Fleet']} site
 * @returns {string} What a plain door says of changes.
 */
export function atManagers({ devices }) {
  return `This is a plain door. People and rules are changed at a manager: ${devices.filter(({ role }) => manages(role)).map(({ name }) => name).join(', ')}.`;
}
