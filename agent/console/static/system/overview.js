// Health, speed, versions and settings.

import { api } from '../public/api.js';
import { h } from '../public/dom.js';
import { explain, field } from '../public/form.js';
import { count, line, moment } from '../ui/format.js';
import { badge, card, facts, lockNote, row } from '../ui/parts.js';
import { poll, redraw } from '../ui/refresh.js';
import { may } from '../ui/roles.js';
import { complain, toast } from '../ui/toast.js';
import { health } from './health.js';

/** @typedef {import('../public/api.js').Schemas['System']} System */

const stageNames = { detect: 'Finding faces', landmarks: 'Placing features', mask: 'Looking for a mask', embed: 'Describing a face', liveness: 'Checking liveness' };
const formNames = { float: '32-bit', fp16: '16-bit weights', dynamic: '8-bit weights', full: '8-bit' };

/** @type {import('../shell.js').Page} */
export async function overviewTab({ me, signal }) {
  const notices = h('div', { class: 'stack notices' });
  const [device, broker, speed, networks, versions] = [h('div'), h('div'), h('div'), h('div'), h('div')];
  const [unreachable, settings] = await Promise.all([
    poll(signal, async () => {
      const system = await api('get', 'system', { signal });
      redraw(notices, ...health(system).faults);
      redraw(device, deviceCard(system));
      redraw(broker, brokerCard(system));
      redraw(speed, speedCard(system));
      redraw(networks, networksCard(system));
      redraw(versions, versionsCard(system));
    }),
    settingsCard(may(me, 'admin'), signal),
  ]);
  return [unreachable, notices, h('div', { class: 'split even' }, h('div', { class: 'stack' }, device, broker, settings, versions), h('div', { class: 'stack' }, speed, networks))];
}

/** @param {System} system */
function deviceCard(system) {
  const { device, board, started, people, security, min_face, memory, viewers } = system;
  return card('Device', health(system).summary, facts([
    ['Name', device],
    ['Board', board.model],
    ['Temperature', board.celsius === undefined ? 'No sensor' : `${Math.round(board.celsius)} °C`],
    ['Memory in use', `${Math.round(memory / 1e6)} MB`],
    ['Running since', moment(started)],
    ['People', people.toLocaleString()],
    ['Matching', `${security}, faces from ${min_face} px`],
    ['Previews open', String(viewers)],
  ]));
}

/** @param {System} system */
function speedCard({ stages }) {
  const ran = stages.filter(({ runs }) => runs > 0);
  const slowest = Math.max(...ran.map(({ milliseconds }) => milliseconds));
  return card('Speed', ran.length > 0 && h('small', {}, 'Median of the latest runs'),
    !ran.length && h('p', { class: 'quiet' }, 'Nothing to time yet. Each stage appears once a camera has used it.'),
    ...ran.map(({ stage, model, runs, milliseconds }) => h('div', { class: 'words' },
      h('div', { class: 'heading' }, stageNames[stage], h('strong', {}, `${milliseconds.toFixed(1)} ms`)),
      h('progress', { value: milliseconds / slowest || 0, ariaHidden: 'true' }),
      h('small', {}, line(model, count(runs, 'run'))))));
}

/** @param {System} system */
function networksCard({ networks = [] }) {
  return card('What runs each network', null,
    !networks.length && h('p', { class: 'quiet' }, 'No network is loaded yet.'),
    h('ul', { class: 'rows networks' }, ...networks.map(({ network, width, height, form, threads, delegate, device, operators, operators_delegated, reason }) => {
      const onCPU = delegate === 'cpu';
      const share = onCPU ? count(threads, 'thread') : operators ? `${operators_delegated ?? 0} of ${count(operators, 'operator')}` : undefined;
      const item = row(null, network, line(width > 0 && `${width} × ${height}`, formNames[form], device, share),
        badge(['cpu', 'gpu', 'nnapi'].includes(delegate) ? delegate.toUpperCase() : delegate.replace(/.*\//, ''), reason ? 'warn' : onCPU ? 'neutral' : 'good'));
      if (reason) item.append(h('small', { class: 'more flush' }, explain(reason)));
      return item;
    })));
}

/** @param {System} system */
function brokerCard({ broker }) {
  return card('MQTT broker', broker.connected ? badge('Connected', 'good') : badge('Not connected', 'bad'), facts([
    ['Address', broker.address],
    ['Kind', broker.embedded ? 'Built in' : 'External'],
    ['Waiting to be sent', count(broker.waiting, 'event')],
  ]));
}

/** @param {System} system */
function versionsCard({ versions }) {
  return card('Versions', null, facts(versions.map(({ name, version }) => [name, version])));
}

/**
 * @param {boolean} admin
 * @param {AbortSignal} signal
 */
async function settingsCard(admin, signal) {
  const settings = await api('get', 'settings', { signal });
  const locked = settings.locked.includes('stranger_crops');
  if (!admin) return card('Settings', null, facts([['Pictures of strangers', settings.stranger_crops ? 'Kept for a week' : 'Not kept']]));

  const crops = h('input', { name: 'stranger_crops', type: 'checkbox', checked: settings.stranger_crops, disabled: locked });
  crops.onchange = () => api('patch', 'settings', { body: { stranger_crops: crops.checked } }).then(
    (saved) => toast(saved.stranger_crops ? 'Pictures of strangers are kept from now on.' : 'Pictures of strangers are erased.'),
    (error) => {
      crops.checked = !crops.checked;
      complain(error);
    });
  const hint = 'A small crop of each face that is not recognised, for a week. Check that the law allows it. Turning this off erases them.';
  return card('Settings', null, field('Keep pictures of strangers', crops, hint), locked && lockNote());
}
