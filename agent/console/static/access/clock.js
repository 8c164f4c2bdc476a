// The site's clock, and whether doors trust it.

import { api } from '../public/api.js';
import { h } from '../public/dom.js';
import { ask } from '../ui/dialog.js';
import { siteTime } from '../ui/format.js';
import { badge, button, card, facts } from '../ui/parts.js';
import { poll, redraw } from '../ui/refresh.js';
import { toast } from '../ui/toast.js';

const sources = { ntp: 'A time server', rtc: 'The board’s battery clock', admin: 'An admin, until the next boot' };

/**
 * @param {boolean} admin
 * @param {AbortSignal} signal
 * @returns {Promise<HTMLElement>}
 */
export async function clockCard(admin, signal) {
  const [verdict, content] = [h('div', { role: 'status' }), h('div', { class: 'stack' })];
  const confirm = button('Confirm the clock', async () => confirmClock(await api('get', 'clock', { signal }), update));

  async function update() {
    const { time, time_zone, trusted, source, matters } = await api('get', 'clock', { signal });
    redraw(verdict, trusted ? badge('Trusted', 'good') : badge('Not confirmed', matters ? 'bad' : 'neutral'));
    redraw(content,
      facts([['Time at the site', siteTime(time)], ['Time zone', time_zone], ['Confirmed by', source && sources[source]]]),
      !trusted && h('p', { class: `notice ${matters ? 'bad' : 'neutral'}` }, 'Nothing has confirmed the time since the board started. ',
        matters ? 'Until then, people with dates and rules with hours are denied.' : 'No door depends on it yet.', !admin && ' An admin can confirm it.'));
    confirm.hidden = trusted || !admin;
  }
  return card('Clock', verdict, await poll(signal, update), content, h('div', { class: 'actions' }, confirm));
}

/**
 * @param {import('../public/api.js').Schemas['Clock']} clock
 * @param {() => Promise<void>} update
 */
function confirmClock({ time, time_zone }, update) {
  ask({
    title: 'Is this the time at the site?',
    content: [h('p', { class: 'figure' }, siteTime(time)), h('p', { class: 'quiet' }, `That is in ${time_zone}. Lintel also compares it with this device’s clock, and trusts it until the next boot.`)],
    verb: 'It is right',
    submit: async () => {
      await api('post', 'clock/confirm', { body: { time: new Date().toISOString() } });
      toast('The clock is trusted.');
      await update();
    },
  });
}
