// One event in a list.

import { url } from '../public/api.js';
import { h } from '../public/dom.js';
import { line, moment } from '../ui/format.js';
import { button, portrait, row, symbol } from '../ui/parts.js';
import { mayEdit } from '../ui/roles.js';
import { describe } from './words.js';
import { wrongPerson } from './wrong-person.js';

/** @typedef {import('../public/api.js').Schemas} Schemas */

/**
 * @param {Schemas['Event']} event
 * @returns {HTMLLIElement} What happened, where and when.
 */
export function briefRow(event) {
  const { title, cause, tone, icon } = describe(event);
  const element = row(
    event.crop && !event.door ? portrait(url('events/{event}/crop', { event: event.id })) : symbol(icon, tone),
    event.person?.name ? h('a', { href: `#/people/${event.person.id}` }, title) : title,
    line(event.door ?? event.camera, moment(event.time)));
  if (cause) element.querySelector('small')?.before(h('small', { class: 'cause' }, cause));
  element.classList.add(event.type);
  return element;
}

/**
 * @param {Schemas['Event']} event
 * @param {Schemas['Caller']} me
 * @returns {HTMLLIElement} The brief row, with the evidence and what to do.
 */
export function fullRow(event, me) {
  const element = briefRow(event);
  const { person, score, masked, infrared } = event;
  const detail = person && score ? line(`Similarity ${score.toFixed(2)}`, masked && 'masked', infrared && 'night mode') : describe(event).advice;
  if (detail) element.querySelector('.words')?.append(h('small', {}, detail));
  if (person?.name && event.template && mayEdit(me, 'operator')) {
    element.querySelector('.actions')?.append(button('Wrong person?', () => wrongPerson(event, person.id), { class: 'plain' }));
  }
  return element;
}
