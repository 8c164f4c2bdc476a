// Shows which enrolled photo caused a match, and offers to remove it.

import { api, url } from '../public/api.js';
import { h } from '../public/dom.js';
import { day, moment } from '../ui/format.js';
import { ask, dialog } from '../ui/dialog.js';
import { link, portrait } from '../ui/parts.js';
import { toast } from '../ui/toast.js';

/**
 * @param {import('../public/api.js').Schemas['Event']} event
 * @param {string} person The id of whom it named.
 */
export async function wrongPerson(event, person) {
  const { name, templates } = await api('get', 'people/{person}', { params: { person } });
  const blamed = templates.find(({ id }) => id === event.template);
  if (!blamed) {
    dialog('Wrong person?', h('p', {}, 'The photo that caused this match is no longer enrolled.'), link('See their other photos', `#/people/${person}`));
    return;
  }
  const params = { person, template: blamed.id };
  const figure = (/** @type {string | false} */ src, /** @type {string} */ caption) => h('figure', {}, portrait(src), h('figcaption', {}, caption));
  ask({
    title: 'Wrong person?',
    content: [
      h('div', { class: 'pair' },
        figure(event.crop && url('events/{event}/crop', { event: event.id }), `Seen ${moment(event.time)}`),
        figure(url('people/{person}/templates/{template}/crop', params), `Enrolled ${day(blamed.added)}`)),
      h('p', {}, 'The match came from this photo of ', h('strong', {}, name), '. If these are two people, remove it and enrol a sharper one.'),
      templates.length === 1 && h('p', { class: 'notice warn' }, 'It is their only photo. Without it they will not be recognised.'),
    ],
    verb: 'Remove the photo',
    danger: true,
    submit: async () => {
      await api('delete', 'people/{person}/templates/{template}', { params });
      toast('The photo is removed.');
    },
  });
}
