// Asks which doors someone who is being added may open. Nothing is ticked unless the user ticks it.

import { api } from '../public/api.js';
import { h } from '../public/dom.js';
import { explain } from '../public/form.js';
import { choices } from '../ui/choices.js';

/** @typedef {import('../public/api.js').Schemas} Schemas */
/** @typedef {{groups: string[], doors: string[]}} Places */
/** @typedef {Places & {consent?: Schemas['ConsentEdit']}} Grant */
/** @typedef {{element: HTMLElement, value: () => Grant, clear: () => void}} GrantFields */

/**
 * @param {Pick<Schemas['Policy'], 'groups' | 'doors'>} policy
 * @param {Places} [held] What they have already.
 * @returns {GrantFields} The element hides where there are neither doors nor groups.
 */
export function grantFields(policy, held) {
  const groups = choices('Groups, whose rules give doors and hours', policy.groups.map(({ name }) => name), held?.groups);
  const doors = choices('Doors of their own, at any hour', policy.doors, held?.doors);
  return {
    element: h('div', { class: 'stack', hidden: groups.element.hidden && doors.element.hidden },
      groups.element, doors.element, !held && h('small', {}, 'With nothing ticked, they are given no door.')),
    value: () => ({ groups: groups.value(), doors: doors.value() }),
    clear: () => [groups, doors].forEach((each) => each.clear()),
  };
}

/**
 * @param {GrantFields} grant
 * @param {import('./consent.js').ConsentFields} consent
 * @returns {GrantFields} Both, as one.
 */
export function withConsent(grant, consent) {
  return {
    element: h('div', { class: 'stack', hidden: grant.element.hidden && consent.element.hidden }, grant.element, consent.element),
    value: () => ({ ...grant.value(), consent: consent.value() }),
    clear: () => [grant, consent].forEach((each) => each.clear()),
  };
}

/**
 * @param {Grant} grant
 * @returns {string} Such as "the group Staff and the door front", or nothing.
 */
export function sayGrant({ groups, doors, consent }) {
  const named = (/** @type {string} */ noun, /** @type {string[]} */ names) => names.length > 0 && `the ${noun}${names.length > 1 ? 's' : ''} ${names.join(', ')}`;
  return [named('group', groups), named('door', doors), consent && `a record of ${consent.how} consent`].filter(Boolean).join(' and ');
}

/**
 * Adds to what a person holds, once they are enrolled.
 * @param {string} person
 * @param {Grant} grant
 * @returns {Promise<HTMLElement | undefined>} What came of it, if anything was asked for.
 */
export async function give(person, grant) {
  const what = sayGrant(grant);
  if (!what) return undefined;
  const { consent, ...add } = grant;
  return api('patch', 'people/{person}/permit', { params: { person }, body: { add, consent } }).then(
    () => h('p', { class: 'quiet' }, `They now have ${what}.`),
    (error) => h('p', { class: 'notice bad' }, `They could not be given ${what}. ${explain(error)} Try again on their page.`));
}
