// What can be done to a door from afar. Whatever a slip of the thumb should not do asks first.

import { api } from '../public/api.js';
import { h } from '../public/dom.js';
import { ask } from '../ui/dialog.js';

/** @typedef {import('../public/api.js').Schemas['Door']} Door */
/** @typedef {() => Promise<void>} Refresh */

/**
 * @param {Door} door
 * @param {Refresh} refresh
 */
export function unlock({ name }, refresh) {
  ask({
    title: 'Unlock this door?',
    content: [h('p', {}, h('strong', {}, name), ' will open for whoever is there, for its usual few seconds. The journal will name you.')],
    verb: 'Unlock the door',
    submit: () => api('post', 'doors/{door}/unlock', { params: { door: name } }).finally(refresh),
  });
}

/**
 * @param {Door} door
 * @param {Refresh} refresh
 */
export async function lock({ name, state }, refresh) {
  const submit = () => api('post', 'doors/{door}/lock', { params: { door: name } }).finally(refresh);
  if (!state.stay_open) await submit();
  else ask({ title: 'End the stay-open hours?', content: [h('p', {}, h('strong', {}, name), ' will lock, and not stay open again until its hours next begin.')], verb: 'Lock the door', submit });
}

/**
 * @param {string | undefined} door Without one, every door.
 * @param {Refresh} refresh
 */
export function beginLockdown(door, refresh) {
  ask({
    title: door ? 'Lock this door down?' : 'Lock every door down?',
    content: [
      h('p', {}, 'Lintel will let nobody in at ', h('strong', {}, door ?? 'any door of this device'), ', whatever they show, until an admin ends the lockdown. A restart does not end it.'),
      h('p', { class: 'quiet' }, 'The exit button and the fire input still unlock. A door that a panel or another system works can still be opened by that.'),
    ],
    verb: 'Begin the lockdown',
    danger: true,
    submit: () => (door ? api('put', 'doors/{door}/lockdown', { params: { door } }) : api('put', 'lockdown')).finally(refresh),
  });
}

/**
 * @param {string | undefined} door Without one, every door.
 * @param {Refresh} refresh
 */
export function endLockdown(door, refresh) {
  ask({
    title: 'End the lockdown?',
    content: [h('p', {}, 'People may enter again at ', h('strong', {}, door ?? 'every door'), ', by the usual rules.')],
    verb: 'End the lockdown',
    submit: () => (door ? api('delete', 'doors/{door}/lockdown', { params: { door } }) : api('delete', 'lockdown')).finally(refresh),
  });
}
