// A device that is in no site.

import { api } from '../public/api.js';
import { h } from '../public/dom.js';
import { field } from '../public/form.js';
import { ask } from '../ui/dialog.js';
import { count } from '../ui/format.js';
import { button, empty } from '../ui/parts.js';
import { may } from '../ui/roles.js';

/** @type {import('../shell.js').Page} */
export async function aloneTab({ me, signal, reload }) {
  const [{ device, people }, { groups, rules, holidays }] = await Promise.all([api('get', 'fleet', { signal }), api('get', 'access', { signal })]);
  const policy = groups.length + rules.length + holidays.length;

  const found = () => ask({
    title: 'Found a site?',
    content: [
      h('p', {}, 'This device, ', h('strong', {}, device), ', becomes its manager, and each device that joins gets its people and rules.'),
      h('p', { class: 'quiet' }, 'Choose one that is out of a thief’s reach, and back it up: the site cannot expel its founder.'),
    ],
    verb: 'Found the site',
    submit: () => api('post', 'fleet/init').then(reload),
  });

  function join() {
    const code = h('input', { name: 'code', required: true, autocomplete: 'off', autocapitalize: 'none', spellcheck: false });
    const erase = h('input', { name: 'erase', type: 'checkbox', required: true });
    const own = [people && count(people, 'person', 'people'), policy && 'groups, rules and holidays'].filter(Boolean).join(' and the ');
    ask({
      title: 'Join a site',
      content: [
        field('Code', code, 'A manager gives one, under Site. Both devices must use the same broker.'),
        own && field(`Erase the ${own} of this device`, erase, 'The site’s take their place.'),
      ],
      verb: 'Join the site',
      submit: () => api('post', 'fleet/join', { body: { code: code.value, erase: erase.checked } }).then(reload),
    });
  }

  const admin = may(me, 'admin');
  return [empty('site', 'This device stands alone', 'Devices that use the same MQTT broker can share their people and rules. Enrol someone at a manager, and every door knows them.',
    admin && button('Found a site', found, { class: 'primary' }), admin && button('Join a site', join))];
}
