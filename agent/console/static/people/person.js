// One person: their access, their photos, and what can be changed.

import { feed } from '../events/feed.js';
import { fullRow } from '../events/row.js';
import { api, url } from '../public/api.js';
import { h } from '../public/dom.js';
import { field } from '../public/form.js';
import { ask } from '../ui/dialog.js';
import { address, day, line } from '../ui/format.js';
import { back, button, card, heading, link, portrait } from '../ui/parts.js';
import { mayEdit } from '../ui/roles.js';
import { toast } from '../ui/toast.js';
import { consentCard } from './consent.js';
import { credentialsCard } from './credentials.js';
import { permitCard, suspension } from './permit.js';

/** @type {import('../shell.js').Page} */
export async function personPage(visit) {
  const { me, id, signal, reload } = visit;
  const params = { person: id };
  const [{ name, templates }, permit, { doors }, sightings] = await Promise.all([
    api('get', 'people/{person}', { params, signal }),
    api('get', 'people/{person}/permit', { params, signal }),
    api('get', 'doors', { signal }),
    feed({ filter: params, draw: (event) => fullRow(event, me), nothing: h('p', { class: 'quiet' }, 'No camera or door has seen them yet.'), only: 5, signal }),
  ]);
  const editor = mayEdit(me, 'operator');

  function rename() {
    const input = h('input', { name: 'name', value: name, required: true, autocomplete: 'off' });
    ask({
      title: 'Rename',
      content: [field('Name', input, 'Automations that go by the name will need the new one.')],
      verb: 'Save',
      submit: () => api('patch', 'people/{person}', { params, body: { name: input.value } }).then(reload),
    });
    input.select();
  }

  const remove = () => ask({
    title: 'Remove this person?',
    content: [h('p', {}, h('strong', {}, name), ' will no longer be recognised. Their name and pictures are erased, from past events too. This cannot be undone.')],
    verb: 'Remove the person',
    danger: true,
    submit: async () => {
      await api('delete', 'people/{person}', { params });
      toast(`${name} is removed.`);
      location.replace('#/people');
    },
  });

  /** @param {import('../public/api.js').Schemas['Template']} template */
  function photo({ id: template, added, width, masked, grey }) {
    const crop = () => portrait(url('people/{person}/templates/{template}/crop', { person: id, template }), 'An enrolled face');
    const removePhoto = () => ask({
      title: 'Remove this photo?',
      content: [h('div', { class: 'pair' }, crop()), h('p', {}, templates.length > 1 ? 'Their other photos stay.' : 'It is their only photo. Without it they will not be recognised.')],
      verb: 'Remove the photo',
      danger: true,
      submit: () => api('delete', 'people/{person}/templates/{template}', { params: { person: id, template } }).then(reload),
    });
    return h('li', {}, crop(), h('small', {}, day(added)), h('small', {}, line(`${width} px wide`, masked && 'masked', grey && 'grey')),
      editor && button('', removePhoto, { icon: 'close', class: 'dismiss', ariaLabel: 'Remove this photo' }));
  }

  return [
    back('People', '#/people'),
    heading(name, editor && button('Rename', rename), editor && suspension(permit, reload), editor && button('Remove', remove, { class: 'danger' })),
    permit.suspended && h('p', { class: 'notice bad' }, h('strong', {}, 'Suspended.'), ' They open no door.'),
    permit.withheld && templates.length > 0 && h('p', { class: 'notice warn' }, h('strong', {}, 'Not recognised.'), ' Their face is not named without their consent.'),
    h('div', { class: 'split even' }, await permitCard(permit, doors, visit), credentialsCard(permit, editor, reload)),
    card('Photos', editor && link('Add photos', address('enrol', params), { icon: 'plus' }),
      templates.length ? h('ul', { class: 'photos' }, ...templates.map(photo)) : h('p', { class: 'quiet' }, 'None, so no camera recognises them. A card or a PIN can still let them in.')),
    await consentCard(permit, visit),
    card('Last seen', h('a', { href: address('events', params) }, 'All their events'), sightings),
  ];
}
