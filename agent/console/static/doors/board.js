// Every door as it stands now, with its buttons.

import { api } from '../public/api.js';
import { fill, h } from '../public/dom.js';
import { explain } from '../public/form.js';
import { badge, button, facts, symbol } from '../ui/parts.js';
import { redraw } from '../ui/refresh.js';
import { may } from '../ui/roles.js';
import { beginLockdown, endLockdown, lock, unlock } from './actions.js';
import { asks, conditions, driven, inAlarm, standing, wiring } from './words.js';

/** @typedef {import('../public/api.js').Schemas} Schemas */
/** @typedef {Schemas['Door']} Door */

/**
 * The page calls refresh as it polls, and hear with each event. A stream of its own would, beside four cameras and
 * the events, take the last of the six connections that a browser makes over plain HTTP.
 * @param {object} options
 * @param {Schemas['Caller']} options.me
 * @param {boolean} options.detailed Adds each door's settings and its lockdown.
 * @param {(doors: Door[]) => void} options.changed
 * @param {AbortSignal} options.signal
 * @returns {{element: HTMLElement, refresh: () => Promise<void>, hear: (event: Schemas['Event']) => void}}
 */
export function doorBoard({ me, detailed, changed, signal }) {
  const element = h('div', { class: 'doors' });
  /** @type {Map<string, ReturnType<typeof tile>>} */
  let tiles = new Map();
  let [asked, shown] = [0, 0];

  async function refresh() {
    const turn = ++asked;
    const { doors } = await api('get', 'doors', { signal }).catch((error) => {
      // What is no longer known must not look locked.
      element.classList.add('stale');
      throw error;
    });
    if (turn < shown) return;
    shown = turn;
    element.classList.remove('stale');
    if (doors.map(({ name }) => name).join() !== [...tiles.keys()].join()) {
      tiles = new Map(doors.map((door) => [door.name, tile(door, me, detailed, quietly)]));
      fill(element, ...[...tiles.values()].map((each) => each.element));
    }
    for (const door of doors) tiles.get(door.name)?.update(door);
    changed(doors);
  }
  // The next poll reports a failure.
  const quietly = () => refresh().catch(() => {});

  return { element, refresh, hear: (event) => void (event.door && quietly()) };
}

/**
 * Its buttons outlast each change, so that the keyboard keeps its place.
 * @param {Door} door
 * @param {Schemas['Caller']} me
 * @param {boolean} detailed
 * @param {import('./actions.js').Refresh} refresh
 */
function tile(door, me, detailed, refresh) {
  const state = h('div', { class: 'state', role: 'status' });
  const details = h('div', { class: 'stack' });
  const latch = button('', () => (door.state.locked ? unlock : lock)(door, refresh));
  const lockdown = button('', () => (door.state.lockdown ? endLockdown : beginLockdown)(door.name, refresh));
  const element = h('section', { class: 'card door-card', ariaLabel: door.name }, state, detailed && details, h('div', { class: 'actions' }, latch, detailed && lockdown));

  /** @param {Door} now */
  function update(now) {
    door = now;
    const { locked, lockdown: down, fire } = door.state;
    element.classList.toggle('alarm', inAlarm(door));
    redraw(state, ...summary(door));
    redraw(details, ...settings(door));
    latch.hidden = !may(me, 'operator') || !driven(door) || fire || (locked && (down || !door.remote_unlock));
    lockdown.hidden = !may(me, down ? 'admin' : 'operator');
    redraw(latch, locked ? 'Unlock' : 'Lock');
    redraw(lockdown, down ? 'End lockdown' : 'Lock down');
  }
  return { element, update };
}

/** @param {Door} door */
function summary(door) {
  const unlocked = driven(door) && !door.state.locked;
  const tone = inAlarm(door) || door.fault ? 'bad' : unlocked || door.state.lockdown ? 'warn' : driven(door) ? 'good' : 'neutral';
  return [
    symbol(unlocked ? 'unlock' : driven(door) ? 'lock' : 'door', tone),
    h('div', { class: 'words' }, h('h2', {}, door.name), h('small', {}, standing(door)), h('div', { class: 'actions' }, ...conditions(door).map((each) => badge(...each)))),
  ];
}

/** @param {Door} door */
function settings(door) {
  return [
    door.fault && h('p', { class: 'notice bad' }, explain(door.fault)),
    facts([
      ['Asks for', door.asks === 'any' && !door.camera ? 'A card or a PIN' : asks[door.asks]],
      ['Camera', door.camera],
      ['Wired', wiring(door) || 'Nothing'],
      ['Remote unlock', driven(door) && (door.remote_unlock ? 'Allowed' : h('span', {}, 'Needs ', h('code', {}, 'remote_unlock: true')))],
    ]),
    door.warning && h('p', { class: 'notice warn' }, explain(door.warning)),
  ];
}
