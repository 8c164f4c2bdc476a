// Sends photos one at a time, and shows what became of each.

import { api, url } from '../public/api.js';
import { h } from '../public/dom.js';
import { explain } from '../public/form.js';
import { count, jpeg, line } from '../ui/format.js';
import { badge, button, portrait, row } from '../ui/parts.js';
import { give } from './grant.js';

/** @typedef {import('./naming.js').Named & {grant: import('./grant.js').Grant, face?: number, force?: boolean, faces?: Result['faces']}} Upload */
/** @typedef {Omit<import('../public/api.js').Schemas['Enrolled'], 'outcome'> & {outcome: keyof typeof outcomes}} Result */

const largest = 25 * 1024 * 1024;

/** @satisfies {Record<string, [label: string, tone: import('../ui/parts.js').Tone]>} */
const outcomes = {
  enrolled: ['Enrolled', 'good'],
  already: ['Already enrolled', 'neutral'],
  several: ['Choose a face', 'warn'],
  doubt: ['In doubt', 'warn'],
  refused: ['Refused', 'bad'],
  unsent: ['Not sent', 'bad'],
};

const settled = (/** @type {Result['outcome']} */ outcome) => outcome === 'enrolled' || outcome === 'already';

/**
 * @param {AbortSignal} signal Stops the sending.
 * @param {(grant: import('./grant.js').Grant) => void} used Called once somebody is enrolled with it.
 * @returns {{element: HTMLElement, add: (files: Upload[]) => void}}
 */
export function uploads(signal, used) {
  const summary = h('h2', { role: 'status', tabIndex: -1 });
  const progress = h('progress', { ariaLabel: 'Photos sent' });
  // What needs the user stands above what is done.
  const open = h('ul', { class: 'rows' });
  const done = h('ul', { class: 'rows' });
  const element = h('section', { class: 'card stack uploads', hidden: true }, summary, progress, h('div', {}, open, done));
  let total = 0;
  let turn = Promise.resolve();
  /** @type {Set<string>} */
  const granted = new Set();

  /**
   * @param {string} person
   * @param {import('./grant.js').Grant} grant
   */
  function giveOnce(person, grant) {
    const key = JSON.stringify([person, grant]);
    if (granted.has(key)) return undefined;
    granted.add(key);
    used(grant);
    return give(person, grant);
  }

  function tally() {
    const [left, enrolled] = [open.childElementCount, done.childElementCount];
    progress.value = (left + enrolled) / total;
    progress.hidden = left + enrolled === total;
    summary.textContent = progress.hidden
      ? line(`${enrolled.toLocaleString()} of ${count(total, 'photo')} enrolled`, left > 0 && count(left, 'needs a look', 'need a look'))
      : `Enrolling ${(left + enrolled + 1).toLocaleString()} of ${total.toLocaleString()}. Keep this page open.`;
  }

  /**
   * @param {Upload} upload
   * @param {HTMLElement} [earlier] The row of the attempt before.
   */
  async function attempt(upload, earlier) {
    const result = await enrol(upload, signal);
    const given = settled(result.outcome) && result.person && await giveOnce(result.person.id, upload.grant);
    if (signal.aborted) return;
    const item = resultRow(upload, result, (change) => attempt({ ...upload, ...change }, item), signal);
    if (given) item.append(h('div', { class: 'more' }, given));
    if (earlier && !settled(result.outcome)) earlier.replaceWith(item);
    else (settled(result.outcome) ? done : open).append(item);
    earlier?.remove();
    if (earlier) (item.querySelector('button') ?? open.querySelector('button') ?? summary).focus({ preventScroll: true });
    tally();
  }

  addEventListener('beforeunload', (event) => total > 0 && !progress.hidden && event.preventDefault(), { signal });
  return {
    element,
    add(files) {
      total += files.length;
      element.hidden = false;
      tally();
      element.scrollIntoView({ block: 'nearest' });
      for (const upload of files) turn = turn.then(() => attempt(upload));
    },
  };
}

/**
 * @param {Upload} upload
 * @param {AbortSignal} signal
 * @returns {Promise<Result>}
 */
async function enrol({ name, file, face, force }, signal) {
  if (file.size > largest) return { outcome: 'refused', message: 'The file is over 25 MB. Save a smaller copy.' };
  const body = new FormData();
  body.append('name', name);
  if (face) body.append('face', String(face));
  if (force) body.append('force', 'true');
  body.append('file', file, file.name);
  return api('post', 'people', { body, signal }).then(({ results }) => results[0], (error) => ({ outcome: 'unsent', message: explain(error) }));
}

/**
 * @param {Upload} upload
 * @param {Result} result
 * @param {(change: Partial<Upload>) => Promise<void>} again
 * @param {AbortSignal} signal
 * @returns {HTMLElement}
 */
function resultRow({ name, file, path, face, faces: offered = [] }, { outcome, person, added, warning, message, faces = offered }, again, signal) {
  let picture = person && added?.length ? url('people/{person}/templates/{template}/crop', { person: person.id, template: added[0] }) : '';
  if (!picture && file.type.startsWith('image/')) {
    picture = URL.createObjectURL(file);
    signal.addEventListener('abort', () => URL.revokeObjectURL(picture));
  }
  // The faces stay on offer after a doubt, as it may mean that the wrong one was chosen.
  const choices = settled(outcome) ? [] : faces.map(({ crop }, i) => {
    const choice = button('', () => again({ face: i + 1, force: false, faces }), { class: 'face', ariaLabel: `Face ${i + 1} from the left` });
    choice.setAttribute('aria-pressed', String(face === i + 1));
    choice.append(portrait(jpeg(crop)));
    return choice;
  });
  const note = outcome === 'several' ? `There are ${choices.length} faces. Which one is ${name}?` : warning ?? message;
  const [label, tone] = outcomes[outcome];
  const item = row(portrait(picture), person ? h('a', { href: `#/people/${person.id}` }, person.name) : name, path, badge(label, tone));
  if (note) {
    item.append(h('div', { class: 'more' }, h('p', { class: warning ? 'notice warn' : '' }, explain(note)), h('div', { class: 'actions' },
      ...choices,
      outcome === 'doubt' && button('Enrol anyway', () => again({ force: true })),
      outcome === 'unsent' && button('Try again', () => again({})))));
  }
  return item;
}
