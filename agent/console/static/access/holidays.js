// The days on which only a rule's hours for holidays count.

import { api } from '../public/api.js';
import { h } from '../public/dom.js';
import { field } from '../public/form.js';
import { ask } from '../ui/dialog.js';
import { line, siteTime } from '../ui/format.js';
import { button, card, row } from '../ui/parts.js';

/** @typedef {import('../public/api.js').Schemas['Holiday']} Holiday */

/**
 * @param {Holiday[]} holidays
 * @param {boolean} admin
 * @param {() => void} reload
 * @returns {HTMLElement}
 */
export function holidaysCard(holidays, admin, reload) {
  /** @param {Holiday} [holiday] Absent for a new one. */
  function edit(holiday) {
    const name = h('input', { name: 'name', value: holiday?.name, required: true, autocomplete: 'off' });
    const from = h('input', { name: 'from', type: 'date', value: holiday?.from, required: true });
    const until = h('input', { name: 'until', type: 'date', value: holiday?.until === holiday?.from ? '' : holiday?.until });
    const yearly = h('input', { name: 'yearly', type: 'checkbox', checked: holiday?.yearly });
    ask({
      title: holiday ? 'Change a holiday' : 'Add a holiday',
      content: [field('Name', name), h('div', { class: 'pairs' }, field('First day', from), field('Last day', until, 'Empty for one day.')), field('Every year', yearly)],
      verb: 'Save',
      submit() {
        const body = { name: name.value, from: from.value, until: until.value || from.value, yearly: yearly.checked };
        return (holiday?.id ? api('put', 'access/holidays/{holiday}', { params: { holiday: holiday.id }, body }) : api('post', 'access/holidays', { body })).then(reload);
      },
    });
  }

  /** @param {Holiday} holiday */
  function holidayRow(holiday) {
    const { id = '', name, from, until = from, yearly } = holiday;
    const remove = () => ask({
      title: 'Remove this holiday?',
      content: [h('p', {}, 'The usual hours will count on ', h('strong', {}, name), '.')],
      verb: 'Remove the holiday',
      danger: true,
      submit: () => api('delete', 'access/holidays/{holiday}', { params: { holiday: id } }).then(reload),
    });
    return row(null, name, line([...new Set([from, until])].map((date) => siteTime(date)).join(' to '), yearly && 'every year'),
      admin && button('Change', () => edit(holiday), { class: 'plain', ariaLabel: `Change ${name}` }),
      admin && button('Remove', remove, { class: 'plain', ariaLabel: `Remove ${name}` }));
  }

  return card('Holidays', admin && button('Add a holiday', () => edit(), { icon: 'plus' }),
    h('ul', { class: 'rows' }, ...holidays.toSorted((a, b) => a.from.localeCompare(b.from)).map(holidayRow)),
    !holidays.length && h('small', {}, 'Add the days on which the usual hours should not count.'));
}
