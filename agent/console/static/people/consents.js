// The page that lists everyone's consent, the texts, and what is about to be erased.

import { api } from '../public/api.js';
import { h } from '../public/dom.js';
import { field } from '../public/form.js';
import { ask } from '../ui/dialog.js';
import { address, count, day } from '../ui/format.js';
import { back, badge, button, card, facts, heading, link, row } from '../ui/parts.js';
import { mayEdit } from '../ui/roles.js';
import { sayConsent, sayDue, showText, states } from './consent.js';

/** @typedef {import('../public/api.js').Schemas} Schemas */

const pageSize = 50;

/** @param {Schemas['Person']} person */
const personLink = ({ id, name }) => h('a', { href: `#/people/${id}` }, name);

/** @type {import('../shell.js').Page} */
export async function consentsPage({ me, query, signal, reload }) {
  const all = /** @type {Schemas['ConsentState'][]} */ (Object.keys(states));
  const state = all.find((each) => each === query.get('state'));
  const offset = Math.max(0, parseInt(query.get('offset') ?? '') || 0);
  const [{ people, total, counts }, { texts }, retention] = await Promise.all([
    api('get', 'consents', { params: { state: state && [state], offset, limit: pageSize }, signal }),
    api('get', 'consents/texts', { signal }),
    api('get', 'retention', { signal }),
  ]);
  const choice = (/** @type {string} */ label, /** @type {Schemas['ConsentState'] | undefined} */ each) => link(label, address('consent', { state: each }), { class: each === state ? 'primary' : '' });
  const filter = h('nav', { class: 'actions', ariaLabel: 'Whom to list' }, choice('Everyone', undefined), ...all.map((each) => choice(`${states[each][0]} (${(counts[each] ?? 0).toLocaleString()})`, each)));
  const turn = (/** @type {string} */ label, /** @type {number} */ to) => link(label, address('consent', { state, offset: to > 0 ? String(to) : '' }));
  return [
    back('People', '#/people'),
    heading('Consent'),
    h('div', { class: 'split even' },
      h('div', { class: 'card stack' }, filter,
        h('ul', { class: 'rows' }, ...people.map(({ person, state: theirs, latest }) => row(null, personLink(person), latest && sayConsent(latest), badge(...states[theirs])))),
        !people.length && h('p', { class: 'quiet' }, 'Nobody.'),
        h('div', { class: 'actions' }, offset > 0 && turn('Previous', offset - pageSize), offset + pageSize < total && turn('Next', offset + pageSize))),
      h('div', { class: 'stack' }, textsCard(texts, mayEdit(me, 'admin'), reload), retentionCard(retention))),
  ];
}

/**
 * @param {Schemas['ConsentText'][]} texts
 * @param {boolean} admin
 * @param {() => void} reload
 */
function textsCard(texts, admin, reload) {
  const current = texts[texts.length - 1];
  function change() {
    const input = h('textarea', { name: 'text', rows: 10, required: true, value: current?.text ?? '' });
    ask({
      title: 'The text to agree to',
      content: [field('Text', input, 'Say what is kept, why, and for how long. Earlier consents keep their own text.')],
      verb: 'Save',
      submit: () => api('post', 'consents/texts', { body: { text: input.value } }).then(reload),
    });
  }
  return card('What people agree to', admin && button(current ? 'Change the text' : 'Set the text', change),
    !current && h('p', { class: 'quiet' }, 'There is no text yet, so no consent can be recorded.'),
    h('ul', { class: 'rows' }, ...texts.map((text) =>
      row(null, text === current ? 'The current text' : 'An earlier text', `Since ${day(text.added)}`, button('Read', () => showText(text), { class: 'plain' }))).reverse()));
}

/** @param {Schemas['Retention']} retention */
function retentionCard({ require_consent, event_days, crop_days, unseen_days, expired_days, due, total, paused }) {
  const days = (/** @type {number} */ n, /** @type {string} */ without, more = '') => (n ? count(n, 'day') + more : without);
  const shown = due.slice(0, pageSize);
  return card('How long things are kept', null,
    facts([
      ['Events', days(event_days, 'Until the journal is full')], ['Their pictures', days(crop_days, 'None is kept')],
      ['People who stay away', days(unseen_days, 'Kept', ', and a week')], ['People whose access has ended', days(expired_days, 'Kept', ', and a week')],
      ['Faces without a record', require_consent ? 'Not recognised' : 'Recognised'],
    ]),
    h('small', {}, 'These are set under “privacy” in the configuration file.'),
    total > 0 && paused && h('p', { class: 'notice warn' }, `The time until erasure is not being counted here: ${paused}.`),
    h('ul', { class: 'rows' }, ...shown.map((each) => row(null, personLink(each.person), sayDue(each)))),
    total > shown.length && h('small', {}, `And ${(total - shown.length).toLocaleString()} more.`));
}
