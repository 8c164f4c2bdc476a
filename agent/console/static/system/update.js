// Installs a signed release, from a file or from the feed, and follows it through the daemon's restarts.

import { api, url } from '../public/api.js';
import { fill, h } from '../public/dom.js';
import { explain } from '../public/form.js';
import { ask } from '../ui/dialog.js';
import { dropZone } from '../ui/drop.js';
import { line, moment } from '../ui/format.js';
import { button, card, facts, row, symbol } from '../ui/parts.js';
import { poll, redraw } from '../ui/refresh.js';
import { complain } from '../ui/toast.js';

/** @typedef {import('../public/api.js').Answer<import('../public/api.js').Routes['update']['get']>} Status */

const largest = 256 * 1024 * 1024;

/** @type {Record<NonNullable<Status['last']['stage']>, [words: string, tone: import('../ui/parts.js').Tone]>} */
const stages = {
  verifying: ['is being verified', 'neutral'],
  trial: ['is on trial, for about a minute', 'neutral'],
  going_back: ['has failed its trial, so Lintel is going back', 'warn'],
  installed: ['is installed', 'good'],
  went_back: ['failed its trial, and Lintel went back', 'bad'],
  refused: ['was refused', 'bad'],
};

/** @type {import('../shell.js').Page} */
export async function updateTab({ signal }) {
  let status = await api('get', 'update', { signal });
  const loaded = status.running.version;
  /** @type {number | undefined} The share of a file that has been sent, while it is. */
  let sent;
  const [running, progress, feed, refusal] = [h('div'), h('div', { class: 'stack notices', role: 'status' }), h('div', { class: 'stack' }), h('p', { class: 'notice bad', role: 'alert' })];
  const check = button('Check now', () => api('post', 'update/check', { signal }).then(show));
  const install = button('Install', () => confirm(status.feed.offers ?? '', () => api('post', 'update/install').then(show)), { class: 'primary' });
  const input = h('input', { name: 'bundle', type: 'file', hidden: true });
  const choose = button('Choose a bundle', () => input.click());
  input.onchange = () => offer(input.files?.[0]).catch(complain).finally(() => (input.value = ''));
  const idle = () => !status.unavailable && !status.busy && sent === undefined;

  /** @param {Status} now */
  function show(now) {
    status = now;
    // The new version may have another console.
    if (!now.busy && now.running.version !== loaded) location.reload();
    redraw(running, card('Running', null, facts([['Version', now.running.version], ['Built for', line(now.running.system, now.running.arch)]]),
      now.unavailable && h('p', { class: 'notice warn' }, explain(now.unavailable))));
    redraw(progress, ...course(now, sent));
    redraw(feed, ...feedState(now.feed));
    check.hidden = !now.feed.set;
    install.hidden = !now.feed.offers;
    check.disabled = install.disabled = choose.disabled = !idle();
  }

  /**
   * @param {string} what
   * @param {() => Promise<unknown>} begin
   */
  function confirm(what, begin) {
    ask({
      title: 'Install this update?',
      content: [h('p', {}, 'Lintel restarts to try ', h('strong', {}, what), ', and goes back by itself if that does not prove healthy.'),
        h('p', { class: 'quiet' }, 'Its doors let nobody in while it is down: for some seconds, or a few minutes if the new version does not start.')],
      verb: 'Install the update',
      async submit() {
        await begin();
        fill(refusal);
        // Once the dialog has closed, and given the focus back.
        setTimeout(() => scrollTo(0, 0));
      },
    });
  }

  /** @param {File} [file] */
  async function offer(file) {
    if (!file || !idle()) return;
    if (file.size > largest) throw new Error('The file is over 256 MB, so it is no bundle.');
    confirm(file.name, async () => void send(file));
  }

  /** @param {File} file */
  async function send(file) {
    const advance = (/** @type {number | undefined} */ share) => {
      sent = share;
      show(status);
    };
    advance(0);
    const problem = await upload(file, advance, signal);
    if (signal.aborted) return;
    fill(refusal, problem);
    // Until the next poll says otherwise.
    status = { ...status, busy: !problem, last: {} };
    advance(undefined);
  }

  const unreachable = await poll(signal, () => api('get', 'update', { signal }).then(show, (error) => {
    if (!status.busy && sent === undefined) throw error;
    redraw(progress, step('Lintel is restarting', 'If this lasts more than a few minutes, look at the device.'));
  }));
  addEventListener('beforeunload', (event) => sent !== undefined && event.preventDefault(), { signal });
  const target = dropZone('Drop a bundle here', 'Only a newer release that is signed with your key is taken.', [choose, input], (transfer) => offer(transfer.files[0]), signal);
  return [unreachable, refusal, progress, h('div', { class: 'split even' },
    h('div', { class: 'stack' }, running, card('From the feed', null, feed, h('div', { class: 'actions' }, install, check))),
    card('From a file', null, target))];
}

/**
 * @param {Status} status
 * @param {number | undefined} sent
 * @returns {HTMLElement[]} What is going on, or else how the latest update ended.
 */
function course({ busy, percent, last: { stage, version, began, reason } }, sent) {
  if (sent !== undefined) return [sent < 1 ? step('Sending the bundle', 'Keep this page open.', sent) : step('Verifying the bundle', 'Keep this page open.')];
  const [words, tone] = stage ? stages[stage] : [];
  const title = `${version ?? 'The bundle'} ${words}`;
  const underWay = stage === 'verifying' || stage === 'trial' || stage === 'going_back';
  if (busy && percent && percent < 100) return [step('Fetching the bundle', 'You may leave this page.', percent / 100)];
  if (busy) return [step(underWay ? title : 'Working on the update', 'You may leave this page.')];
  return tone ? [h('ul', { class: 'card rows' }, row(symbol(tone === 'good' ? 'check' : 'alert', tone), title, line(began && moment(began), reason && explain(reason))))] : [];
}

/**
 * @param {string} title
 * @param {string} advice
 * @param {number} [share]
 */
function step(title, advice, share) {
  return h('div', { class: 'card words' }, h('strong', {}, title), h('progress', { ariaLabel: title, value: share }), h('small', {}, advice));
}

/** @param {Status['feed']} feed */
function feedState({ set, checked, offers, fault }) {
  if (!set) return [h('p', { class: 'quiet' }, 'With ', h('code', {}, 'update.feed'), ' in the configuration, the installed service offers new releases here. It never installs one unasked.')];
  return [
    facts([['On offer', offers ?? (checked && !fault ? 'Nothing newer' : undefined)], ['Checked', checked ? moment(checked) : 'Not yet']]),
    fault && h('p', { class: 'notice bad' }, explain(fault)),
  ];
}

/**
 * Uses XMLHttpRequest, as fetch does not tell how much it has sent.
 * @param {File} file
 * @param {(share: number) => void} advance
 * @param {AbortSignal} signal
 * @returns {Promise<string>} Why it was not taken, or nothing.
 */
function upload(file, advance, signal) {
  const request = new XMLHttpRequest();
  let whole = false;
  request.open('POST', url('update/bundle'));
  request.setRequestHeader('Content-Type', 'application/octet-stream');
  request.responseType = 'json';
  request.upload.onprogress = ({ loaded }) => advance(Math.floor(100 * loaded / file.size) / 100);
  request.upload.onload = () => (whole = true);
  signal.addEventListener('abort', () => request.abort());
  request.send(file);
  return new Promise((resolve) => (request.onloadend = () => {
    // The daemon restarts as it takes a bundle, so that answer may be lost.
    if (request.status === 200 || (!request.status && whole)) resolve('');
    else resolve(explain(request.response?.message ?? 'The bundle did not arrive whole. Try again.'));
  }));
}
