// A door's state and settings in plain words.

import { line } from '../ui/format.js';

/** @typedef {import('../public/api.js').Schemas['Door']} Door */
/** @typedef {import('../ui/parts.js').Tone} Tone */

/** @type {Record<Door['asks'], string>} */
export const asks = { face: 'A face alone', face_and_pin: 'A face and a PIN', face_and_card: 'A face and a card', any: 'A face, a card or a PIN' };

/** @type {Record<string, string>} */
const parts = { lock: 'lock', panel: 'panel', reader: 'reader', contact: 'contact', exit: 'exit button', tamper: 'tamper switch', fire: 'fire input', button: 'bell' };

/** @type {[flag: keyof Door['state'], label: string, tone: Tone][]} The most urgent first. */
const flags = [
  ['fire', 'Fire alarm', 'bad'],
  ['forced_open', 'Forced open', 'bad'],
  ['tamper', 'Tampered with', 'bad'],
  ['held_open', 'Held open', 'bad'],
  ['lockdown', 'Lockdown', 'warn'],
  ['stay_open', 'Staying open', 'neutral'],
];

/**
 * @param {Door} door
 * @returns {[label: string, tone: Tone][]} All that is out of the ordinary, the most urgent first.
 */
export function conditions({ state, fault, shadow }) {
  /** @type {[string, Tone][]} */
  const found = flags.filter(([flag]) => state[flag]).map(([, label, tone]) => [label, tone]);
  if (fault) found.unshift(['Fault', 'bad']);
  if (shadow) found.push(['Shadow mode', 'neutral']);
  return found;
}

/**
 * @param {Door} door
 * @returns {boolean}
 */
export function inAlarm({ state }) {
  return flags.some(([flag, , tone]) => state[flag] && tone === 'bad');
}

/**
 * @param {Door} door
 * @returns {boolean} Whether its lock is Lintel's to work. Otherwise `locked` says nothing of the real door.
 */
export function driven({ shadow, has }) {
  return !shadow && !has.panel;
}

/**
 * @param {Door} door
 * @returns {string} The lock, and the contact if there is one.
 */
export function standing(door) {
  const { state, has, shadow } = door;
  const lock = driven(door) ? (state.locked ? 'Locked' : 'Unlocked') : shadow ? 'Decides, and drives nothing' : 'Worked by a panel';
  return line(lock, has.contact && (state.open ? 'door open' : 'door closed'), driven(door) && !has.lock && 'no lock is wired');
}

/**
 * @param {Door} door
 * @returns {string}
 */
export function wiring({ has }) {
  return Object.keys(parts).filter((part) => has[part]).map((part) => parts[part]).join(', ');
}
