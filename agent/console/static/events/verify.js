// The page that checks the journal.

import { api } from '../public/api.js';
import { fill, h } from '../public/dom.js';
import { explain, field, form } from '../public/form.js';
import { count, line, moment } from '../ui/format.js';
import { back, card, copyable, heading, row, symbol } from '../ui/parts.js';

/** @typedef {import('../public/api.js').Answer<import('../public/api.js').Routes['events/verify']['get']>} Verdict */

const problems = { altered: 'Altered', inserted: 'Inserted', missing: 'Missing', replaced: 'Replaced', unreadable: 'Unreadable' };

/** @type {import('../shell.js').Page} */
export async function verifyPage({ signal }) {
  const seal = h('input', { name: 'seal', autocomplete: 'off', autocapitalize: 'none', spellcheck: false });
  const result = h('div', { class: 'stack', role: 'status' });

  async function verify() {
    fill(result, h('progress', { ariaLabel: 'Verifying' }));
    const verdict = await api('get', 'events/verify', { params: { seal: seal.value.trim() }, signal }).finally(() => fill(result));
    fill(result, verdictCard(verdict), gapsCard(verdict));
    result.scrollIntoView({ block: 'nearest' });
  }

  const content = [
    h('p', { class: 'quiet' }, 'Every event and change is chained to the one before, so a record that was altered or removed shows.'),
    field('An earlier seal, if you kept one', seal, 'With it, the check also fails unless the journal has only grown since.'),
  ];
  return [
    back('Events', '#/events'),
    heading('Verify the journal'),
    h('div', { class: 'split even' }, h('div', { class: 'card' }, form(content, [h('button', { class: 'primary' }, 'Verify')], verify)), result),
  ];
}

/** @param {Verdict} verdict */
function verdictCard({ intact, events, changes, seal, findings = [], omitted }) {
  const checked = `${count(events, 'event')} and ${count(changes, 'change')} were checked.`;
  return h('section', { class: 'card stack' },
    h('ul', { class: 'rows' },
      intact ? row(symbol('check', 'good'), 'The journal is intact', checked) : row(symbol('alert', 'bad'), 'The journal is not as Lintel wrote it', checked),
      ...findings.map(({ problem, of, from, to = from, message, found }) =>
        row(null, `${problems[problem]}: ${of} ${from ? [...new Set([from, to])].join(' to ') : ''}`, line(explain(message), found && `Found ${moment(found)}`)))),
    omitted ? h('small', {}, `And ${count(omitted, 'more finding')}.`) : null,
    intact && copyable('Seal', seal, 'Keep it off the board, and give it to a later check.'));
}

/** @param {Verdict} verdict */
function gapsCard({ gap_count, gaps = [] }) {
  return gap_count > 0 && card(count(gap_count, 'recorded gap'), gap_count > gaps.length && h('small', {}, 'The latest'),
    h('p', { class: 'quiet' }, 'Events may be missing at these places, as after a power cut. Lintel noted each itself.'),
    h('ul', { class: 'rows' }, ...gaps.map(({ time, reason }) => row(null, moment(time), explain(reason)))));
}
