// A person's consent to being recognised, and what is erased without it.

import { api, url } from '../public/api.js';
import { h } from '../public/dom.js';
import { field } from '../public/form.js';
import { ask, dialog } from '../ui/dialog.js';
import { count, day, line, siteTime } from '../ui/format.js';
import { badge, button, card, link, row, select } from '../ui/parts.js';
import { may, mayEdit } from '../ui/roles.js';
import { toast } from '../ui/toast.js';

/** @typedef {import('../public/api.js').Schemas} Schemas */
/** @typedef {{element: HTMLElement, value: () => Schemas['ConsentEdit'] | undefined, clear: () => void}} ConsentFields */

/** @type {Record<Schemas['ConsentState'], [label: string, tone: import('../ui/parts.js').Tone]>} */
export const states = {
  none: ['No record', 'neutral'], given: ['Given', 'good'], ending: ['Ends soon', 'warn'], expired: ['Expired', 'bad'], withdrawn: ['Withdrawn', 'bad'],
};

const ways = /** @type {const} */ ([['written', 'In writing'], ['electronic', 'Electronically'], ['spoken', 'By word of mouth']]);
const causes = { no_consent: 'Their consent has ended', expired: 'Their access ended long ago', unseen: 'They have long stayed away' };

/**
 * @param {Schemas['ConsentText'][]} texts
 * @param {boolean} [required] Otherwise the details hide until a way is chosen.
 * @returns {ConsentFields} The element hides if there is no text to agree to.
 */
export function consentFields(texts, required = false) {
  const how = Object.assign(select('how', [['', required ? 'Choose' : 'Not recorded now'], ...ways.map(([way, label]) => /** @type {[string, string]} */ ([way, label]))]), { required });
  const text = select('text', texts.map(({ id, added }, i) => /** @type {[string, string]} */ ([id, i === texts.length - 1 ? 'The current one' : `That of ${day(added)} (${id.slice(0, 8)})`])).reverse());
  const [date, until, guardian] = [h('input', { type: 'date' }), h('input', { type: 'date' }), h('input', { autocomplete: 'off' })];
  const details = h('div', { class: 'stack', hidden: !required },
    h('div', { class: 'pairs' }, field('Given on', date, 'Empty is today.'), field('Last day of consent', until, 'Their face is erased a week later.')),
    h('div', { class: 'pairs' }, texts.length > 1 && field('Text agreed to', text), field('Guardian, if any', guardian)));
  how.onchange = () => (details.hidden = !required && !how.value);
  return {
    element: h('div', { class: 'stack', hidden: !texts.length }, field('Consent given', how), details),
    value: () => (how.value ? { how: ways[how.selectedIndex - 1][0], text: text.value, date: date.value, until: until.value, guardian: guardian.value } : undefined),
    clear() {
      how.value = date.value = until.value = guardian.value = '';
      details.hidden = !required;
    },
  };
}

/**
 * @param {Schemas['Consent']} consent
 * @returns {string}
 */
export function sayConsent({ withdrawn, date, until }) {
  return `${withdrawn ? 'Withdrawn' : 'Given'}${date && ` on ${siteTime(date)}`}${until ? `, until ${siteTime(until)}` : ''}`;
}

/**
 * @param {Schemas['Retention']['due'][number]} due
 * @returns {string}
 */
export function sayDue({ cause, hours_left }) {
  const left = hours_left > 48 ? count(Math.ceil(hours_left / 24), 'day') : count(Math.max(1, hours_left), 'hour');
  return `${causes[cause]}. To be erased within ${left} of running.`;
}

/** @param {Schemas['ConsentText']} text */
export function showText({ id, added, text }) {
  dialog(`The text of ${day(added)}`, h('p', { class: 'prose' }, text), h('small', {}, `Its SHA-256 begins ${id}.`));
}

/**
 * @param {Schemas['Permit']} permit
 * @param {import('../shell.js').Visit} visit
 * @returns {Promise<HTMLElement>}
 */
export async function consentCard(permit, { me, signal, reload }) {
  const { person, consent, consents } = permit;
  const params = { person: person.id };
  const [{ texts }, { due, paused }] = await Promise.all([api('get', 'consents/texts', { signal }), api('get', 'retention', { params, signal })]);
  const save = (/** @type {Schemas['ConsentEdit'] | undefined} */ entry) => api('patch', 'people/{person}/permit', { params, body: { consent: entry } }).then(reload);
  const ended = consent === 'expired' || consent === 'withdrawn';
  const loses = permit.cards.length > 0 || permit.pin === 'alone' ? 'Their photos are erased, and their name goes from past events. Their cards and PIN go on working.' : 'Having no card or PIN, they are removed altogether.';

  function record() {
    const fields = consentFields(texts, true);
    ask({ title: 'Record their consent', content: [fields.element], verb: 'Save', submit: () => save(fields.value()) });
  }

  const withdraw = () => ask({
    title: 'Withdraw their consent?',
    content: [h('p', {}, h('strong', {}, person.name), ' is no longer recognised, from now on.'), h('p', {}, `In a week, unless they consent again: ${loses}`)],
    verb: 'Withdraw the consent',
    danger: true,
    submit: () => save({ withdrawn: true }),
  });

  const erase = () => ask({
    title: 'Erase their face now?',
    content: [h('p', {}, `${loses} This cannot be undone.`)],
    verb: 'Erase the face',
    danger: true,
    async submit() {
      const { kept } = await api('delete', 'people/{person}/face', { params });
      toast(kept ? `The face of ${person.name} is erased.` : `${person.name} is removed.`);
      location.replace(kept ? `#/people/${kept.id}` : '#/people');
    },
  });

  /** @param {Schemas['Consent']} entry */
  function entryRow(entry) {
    const agreed = texts.find(({ id }) => id === entry.text);
    return row(null, sayConsent(entry), line(ways.find(([way]) => way === entry.how)?.[1], entry.guardian && `Guardian: ${entry.guardian}`, entry.by && `Recorded by ${entry.by}`),
      agreed && button('Read the text', () => showText(agreed), { class: 'plain' }));
  }

  const editor = mayEdit(me, 'operator');
  return card('Consent', badge(...states[consent]),
    ...due.map((each) => h('p', { class: 'notice warn' }, sayDue(each), paused && ` That time is not being counted here: ${paused}.`)),
    h('ul', { class: 'rows' }, ...consents.map(entryRow).reverse()),
    !texts.length && h('p', { class: 'quiet' }, 'A consent can be recorded once there is ', h('a', { href: '#/consent' }, 'a text to agree to'), '.'),
    may(me, 'operator') && h('div', { class: 'actions' },
      editor && texts.length > 0 && button(consents.length ? 'Renew' : 'Record consent', record),
      editor && !ended && (consents.length > 0 || person.templates > 0) && button('Withdraw', withdraw),
      editor && ended && person.templates > 0 && button('Erase now', erase, { class: 'danger' }),
      may(me, 'admin') && Object.assign(link('Export their data', url('people/{person}/export', params), { icon: 'download' }), { download: '' })));
}
