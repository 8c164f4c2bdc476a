// Where and when a person may enter.

import { verdicts } from '../access/check.js';
import { api } from '../public/api.js';
import { h } from '../public/dom.js';
import { ask } from '../ui/dialog.js';
import { address } from '../ui/format.js';
import { button, card, facts } from '../ui/parts.js';
import { mayEdit } from '../ui/roles.js';
import { grantFields } from './grant.js';
import { sayValidity, validityFields } from './validity.js';

/** @typedef {import('../public/api.js').Schemas} Schemas */

/**
 * @param {Schemas['Permit']} permit
 * @param {Schemas['Door'][]} doors
 * @param {import('../shell.js').Visit} visit
 * @returns {Promise<HTMLElement>}
 */
export async function permitCard(permit, doors, { me, site, signal, reload }) {
  const params = { person: permit.person.id };
  const change = async () => editPermit(permit, await api('get', 'access', { signal }), reload);
  return card('Access', mayEdit(me, 'operator') && button('Change', change, { ariaLabel: 'Change their access' }),
    facts([['Groups', permit.groups.join(', ') || 'None'], ['Doors of their own', permit.doors.join(', ') || 'None'], ['Valid', sayValidity(permit)]]),
    doors.length > 0 && h('div', { class: 'heading part' }, h('h2', {}, 'Right now'), h('a', { href: address('doors/check', params) }, 'Check another time')),
    await verdicts(params.person, site, doors, '', signal));
}

/**
 * Sends only the differences, so that a page left open cannot give back what somebody has since taken away.
 * @param {Schemas['Permit']} permit
 * @param {Schemas['Policy']} policy
 * @param {() => void} reload
 */
function editPermit(permit, policy, reload) {
  const [grant, validity] = [grantFields(policy, permit), validityFields(permit)];
  ask({
    title: 'Change their access',
    content: [grant.element, validity.element],
    verb: 'Save',
    async submit() {
      const body = { add: beyond(grant.value(), permit), remove: beyond(permit, grant.value()), ...validity.changes() };
      await api('patch', 'people/{person}/permit', { params: { person: permit.person.id }, body });
      reload();
    },
  });
}

/**
 * @param {import('./grant.js').Places} these
 * @param {import('./grant.js').Places} those
 */
function beyond(these, those) {
  const only = (/** @type {'groups' | 'doors'} */ list) => {
    const names = these[list].filter((name) => !those[list].includes(name));
    return names.length ? names : undefined;
  };
  return { groups: only('groups'), doors: only('doors') };
}

/**
 * @param {Schemas['Permit']} permit
 * @param {() => void} reload
 * @returns {HTMLElement} The button that suspends them, or ends that.
 */
export function suspension({ person, suspended }, reload) {
  return button(suspended ? 'Resume' : 'Suspend', () => ask({
    title: suspended ? 'End the suspension?' : 'Suspend this person?',
    content: [h('p', {}, h('strong', {}, person.name), suspended ? ' will open their doors again.' : ' will open no door until you resume them. Their photos, cards and groups stay.')],
    verb: suspended ? 'End the suspension' : 'Suspend the person',
    danger: !suspended,
    submit: () => api('patch', 'people/{person}/permit', { params: { person: person.id }, body: { suspended: !suspended } }).then(reload),
  }));
}
