// Enrols whoever stands before a camera, telling them how to stand.

import { send } from '../public/api.js';
import { fill, h } from '../public/dom.js';
import { explain, field, form } from '../public/form.js';
import { count } from '../ui/format.js';
import { button, empty, link, select } from '../ui/parts.js';
import { player } from '../ui/screen.js';
import { give } from './grant.js';

/** @typedef {import('../public/api.js').Schemas} Schemas */

/**
 * @param {HTMLInputElement} name
 * @param {import('./grant.js').GrantFields} grant
 * @param {Schemas['Camera'][]} cameras Those that are live.
 * @param {AbortSignal} signal
 * @returns {HTMLElement[]}
 */
export function fromCamera(name, grant, cameras, signal) {
  if (!cameras.length) return [empty('camera', 'No camera is live', 'Check the cameras, or enrol from photos.', link('See the cameras', '#/cameras'))];

  name.required = true;
  const camera = select('camera', cameras.map((each) => [each.name, each.name]));
  const picture = h('div');
  const advice = h('p', { role: 'status' });
  const progress = h('progress', { ariaLabel: 'Good views so far' });
  const guide = h('div', { class: 'guide', hidden: true }, advice, progress);
  const stage = h('div', { class: 'stage' }, picture, guide);
  const outcome = h('div', { class: 'stack', role: 'status' });
  const start = h('button', { class: 'primary' }, 'Start');
  const stop = h('button', { type: 'button', hidden: true }, 'Stop');
  const watch = () => fill(picture, player(cameras[camera.selectedIndex]));
  camera.onchange = watch;
  watch();

  /** @param {boolean} running */
  function setRunning(running) {
    guide.hidden = stop.hidden = !running;
    start.hidden = start.disabled = camera.disabled = running;
    (running ? stop : start).focus({ preventScroll: true });
  }

  /** @param {boolean} force */
  async function enrol(force) {
    const attempt = new AbortController();
    stop.onclick = () => attempt.abort();
    signal.addEventListener('abort', () => attempt.abort());
    fill(outcome);
    advice.textContent = 'Look at the camera';
    progress.value = 0;
    setRunning(true);
    stage.scrollIntoView({ block: 'nearest' });
    try {
      const response = await send('post', 'cameras/{camera}/enrol', { params: { camera: camera.value }, body: { name: name.value, force }, signal: attempt.signal });
      for await (const { views, needed, result, ...now } of guidance(response)) {
        if (result) return await report(result);
        const words = now.advice || 'Hold still';
        if (advice.textContent !== words) advice.textContent = words;
        progress.value = views / needed;
      }
      throw new Error('The connection broke before the end. Try again.');
    } catch (error) {
      if (!attempt.signal.aborted) throw error;
    } finally {
      setRunning(false);
      /** @type {HTMLElement | null} */ (outcome.querySelector('.primary'))?.focus();
    }
  }

  function again() {
    fill(outcome);
    details.hidden = false;
    name.focus();
  }

  /** @param {Schemas['Enrolled']} result */
  async function report({ outcome: kind, person, added = [], warning, message }) {
    if (person && (kind === 'enrolled' || kind === 'already')) {
      const given = await give(person.id, grant.value());
      grant.clear();
      fill(outcome,
        h('p', { class: 'notice good' }, h('a', { href: `#/people/${person.id}` }, h('strong', {}, person.name)), added.length ? ` is enrolled, with ${count(added.length, 'new photo')}.` : ' was enrolled already.'),
        given,
        warning && h('p', { class: 'notice warn' }, explain(warning)),
        h('div', { class: 'actions' }, link('Watch live', '#/', { class: 'primary' }), button('Add more', again)));
      details.hidden = true;
      if (!name.readOnly) name.value = '';
    } else {
      fill(outcome,
        h('p', { class: `notice ${kind === 'doubt' ? 'warn' : 'bad'}` }, explain(message)),
        kind === 'doubt' && button('Enrol anyway', () => enrol(true)));
    }
    outcome.scrollIntoView({ block: 'nearest' });
  }

  const fields = [
    field('Name', name),
    cameras.length > 1 && field('Camera', camera),
    grant.element,
    h('small', {}, 'Stand alone where visitors will, and face the camera. It takes a few seconds. Enrol only people who have agreed to it.'),
  ];
  const details = form(fields, [start, stop], () => enrol(false));
  return [h('div', { class: 'split' }, stage, h('div', { class: 'card stack' }, outcome, details))];
}

/**
 * @param {Response} response
 * @returns {AsyncGenerator<Schemas['Guidance']>} Its lines of JSON, as they arrive.
 */
async function* guidance({ body }) {
  if (!body) return;
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = '';
  for (;;) {
    const { done, value } = await reader.read().catch(() => ({ done: true, value: '' }));
    if (done) return;
    const lines = (rest + value).split('\n');
    rest = lines.pop() ?? '';
    yield* lines.filter(Boolean).map((line) => JSON.parse(line));
  }
}
