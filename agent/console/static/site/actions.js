// What can be done to a site. Each asks first.

import { api } from '../public/api.js';
import { h } from '../public/dom.js';
import { field } from '../public/form.js';
import { choices } from '../ui/choices.js';
import { ask, dialog } from '../ui/dialog.js';
import { moment } from '../ui/format.js';
import { copyable, select } from '../ui/parts.js';
import { manages } from './words.js';

/** @typedef {import('../public/api.js').Schemas} Schemas */
/** @typedef {() => unknown} Done */

/** Makes a code, and shows it. */
export async function invite() {
  const { code, expires } = await api('post', 'fleet/invitations');
  dialog('Invite a device',
    h('p', {}, 'On the new device choose Site, then Join a site, or run ', h('code', {}, 'lintel fleet join'), '. It must use the same broker, and have a name of its own.'),
    copyable('Code', code, `It works once, until ${moment(expires)}. Whoever uses it gets a copy of all the site’s people.`));
}

/**
 * @param {Schemas['Device']} device
 * @param {Done} done
 */
export function promote({ id, name }, done) {
  ask({
    title: 'Make this device a manager?',
    content: [
      h('p', {}, 'Whoever controls ', h('strong', {}, name), ' can then change people and rules for every door.'),
      h('p', { class: 'quiet' }, 'Promote only a device that is out of a thief’s reach. To undo this, expel it and have it join again.'),
    ],
    verb: 'Make it a manager',
    submit: () => api('post', 'fleet/devices/{device}/promote', { params: { device: id } }).then(done),
  });
}

/**
 * @param {Schemas['Device']} device
 * @param {Schemas['Fleet']} site
 * @param {Done} done
 */
export function expel({ id, name }, { devices }, done) {
  const invited = devices.filter((other) => other.invited_by === name && other.role !== 'expelled' && !other.this).map((other) => other.name);
  const keep = choices('The devices that it invited go too. Keep those that you know:', invited);
  ask({
    title: 'Expel this device?',
    content: [
      h('p', {}, h('strong', {}, name), ' will learn nothing new, and lets nobody in once it hears of this. It can come back only with a new code.'),
      h('p', { class: 'quiet' }, 'It still holds what it had. If it was stolen, replace the cards and PINs, and its password for the broker.'),
      invited.length > 0 && keep.element,
    ],
    verb: 'Expel the device',
    danger: true,
    submit: () => api('post', 'fleet/devices/{device}/expel', { params: { device: id }, body: { keep: keep.value() } }).then(done),
  });
}

/**
 * @param {Schemas['Fleet']} site
 * @param {Done} done
 */
export function leave({ role }, done) {
  const people = select('people', [['erase', 'Erase them here'], ['keep', 'Keep them as this device’s own']]);
  ask({
    title: 'Leave the site?',
    content: [
      h('p', {}, 'This device will stand alone. If the site goes on, expel it at a manager too.'),
      manages(role) ? field('The site’s people and rules', people, 'If they are kept, no later removal reaches them.') : h('p', {}, 'The site’s people and rules are erased here.'),
    ],
    verb: 'Leave the site',
    danger: true,
    submit: () => api('post', 'fleet/leave', { body: { people: people.value === 'keep' ? 'keep' : 'erase' } }).then(done),
  });
}

/** @param {Done} done */
export function beginLockdown(done) {
  ask({
    title: 'Lock the whole site down?',
    content: [
      h('p', {}, 'No door of any device will let anybody in, until an admin ends this at a manager. A device that is cut off follows when it is back.'),
      h('p', { class: 'quiet' }, 'Exit buttons and fire inputs still unlock.'),
    ],
    verb: 'Begin the lockdown',
    danger: true,
    submit: () => api('put', 'fleet/lockdown').finally(done),
  });
}

/** @param {Done} done */
export function endLockdown(done) {
  ask({
    title: 'End the site’s lockdown?',
    content: [h('p', {}, 'People may enter again by the usual rules. A door that has a lockdown of its own stays in it.')],
    verb: 'End the lockdown',
    submit: () => api('delete', 'fleet/lockdown').finally(done),
  });
}
