// Adds someone who will use a card or a PIN.

import { api } from '../public/api.js';
import { h } from '../public/dom.js';
import { field, form } from '../public/form.js';
import { cardField } from './credentials.js';
import { validityFields } from './validity.js';

/**
 * @param {HTMLInputElement} name
 * @param {import('./grant.js').GrantFields} grant
 * @returns {HTMLElement[]}
 */
export function withoutFace(name, grant) {
  name.required = true;
  const [number, numberField] = cardField('Card, if they have one');
  const validity = validityFields();

  async function add() {
    const permit = { ...grant.value(), cards: number.value.trim() ? [number.value] : undefined, ...validity.changes() };
    const { person } = await api('post', 'access/people', { body: { name: name.value, permit } });
    location.hash = `#/people/${person.id}`;
  }
  const fields = [field('Name', name, 'A PIN or a face can be added on their page.'), numberField, grant.element, validity.element];
  return [h('div', { class: 'split even' }, h('div', { class: 'card' }, form(fields, [h('button', { class: 'primary' }, 'Add the person')], add)))];
}
