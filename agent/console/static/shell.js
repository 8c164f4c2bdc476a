// The frame around every page, and the way from an address to its page.

import { rulePage } from './access/rule.js';
import { addCameraPage, cameraPage } from './cameras/camera.js';
import { camerasPage } from './cameras/list.js';
import { doorsPage } from './doors/page.js';
import { eventsPage } from './events/page.js';
import { verifyPage } from './events/verify.js';
import { livePage } from './live/page.js';
import { consentsPage } from './people/consents.js';
import { enrolPage } from './people/enrol.js';
import { importPage } from './people/import.js';
import { peoplePage } from './people/list.js';
import { personPage } from './people/person.js';
import { api } from './public/api.js';
import { brand, fill, h } from './public/dom.js';
import { explain } from './public/form.js';
import { siteNotice } from './site/notice.js';
import { sitePage } from './site/page.js';
import { atManagers, manages } from './site/words.js';
import { showAccount } from './system/account.js';
import { systemPage } from './system/page.js';
import { icon } from './ui/icons.js';
import { button, empty, heading } from './ui/parts.js';
import { may } from './ui/roles.js';
import { toasts } from './ui/toast.js';

/** @typedef {import('./public/api.js').Schemas} Schemas */
/**
 * @typedef {object} Visit One stay on a page.
 * @property {Schemas['Caller'] & {atPlainDoor?: boolean}} me
 * @property {Schemas['Fleet']} site
 * @property {string} id The last part of an address such as #/people/ID.
 * @property {URLSearchParams} query
 * @property {AbortSignal} signal Aborted on leaving.
 * @property {() => void} reload
 */
/** @typedef {(visit: Visit) => Promise<import('./public/dom.js').Child[]>} Page */

/** @type {[label: string, href: string, icon: import('./ui/icons.js').IconName][]} */
const sections = [
  ['Live', '#/', 'live'],
  ['Doors', '#/doors', 'door'],
  ['People', '#/people', 'people'],
  ['Events', '#/events', 'clock'],
  ['Cameras', '#/cameras', 'camera'],
  ['Site', '#/site', 'site'],
  ['System', '#/system', 'system'],
];

/** @type {Map<string, [page: Page, section: string, role: Schemas['Role']]>} */
const routes = new Map([
  ['', [livePage, 'Live', 'viewer']],
  ['doors', [doorsPage, 'Doors', 'viewer']],
  ['doors/*', [doorsPage, 'Doors', 'viewer']],
  ['rule', [rulePage, 'Doors', 'admin']],
  ['rule/*', [rulePage, 'Doors', 'admin']],
  ['people', [peoplePage, 'People', 'viewer']],
  ['people/*', [personPage, 'People', 'viewer']],
  ['enrol', [enrolPage, 'People', 'operator']],
  ['consent', [consentsPage, 'People', 'viewer']],
  ['import', [importPage, 'People', 'admin']],
  ['events', [eventsPage, 'Events', 'viewer']],
  ['verify', [verifyPage, 'Events', 'admin']],
  ['cameras', [camerasPage, 'Cameras', 'viewer']],
  ['cameras/*', [cameraPage, 'Cameras', 'admin']],
  ['add-camera', [addCameraPage, 'Cameras', 'admin']],
  ['site', [sitePage, 'Site', 'viewer']],
  ['site/*', [sitePage, 'Site', 'viewer']],
  ['system', [systemPage, 'System', 'viewer']],
  ['system/*', [systemPage, 'System', 'admin']],
]);

/** @param {Schemas['Caller']} me */
export function start(me) {
  const links = sections.map(([label, href, name]) => h('a', { href }, icon(name), label));
  const main = h('main', { class: 'stack', tabIndex: -1 });
  const account = h('button', { class: 'plain account', title: 'Your account', onclick: () => showAccount(me) }, icon('person'), h('span', {}, me.name));
  fill(document.body, h('div', { class: 'shell' }, h('header', {}, brand(), h('nav', { ariaLabel: 'Pages' }, ...links), account), main), toasts);

  let stay = new AbortController();
  /** @param {boolean} [again] Keeps the place on the page, which is only being brought up to date. */
  async function show(again) {
    stay.abort();
    const { signal } = (stay = new AbortController());
    const [, name = '', id = '', query] = /^#\/([^/?]*)\/?([^?]*)\??(.*)/.exec(location.hash) ?? [];
    const [page, section, role] = routes.get(id ? `${name}/*` : name) ?? [];
    for (const link of links) link.setAttribute('aria-current', link.textContent === section ? 'page' : 'false');
    document.querySelector('dialog')?.close();
    document.title = section ? `${section} · Lintel` : 'Lintel';
    main.setAttribute('aria-busy', 'true');

    let content;
    try {
      if (!page || !role) throw new Error('There is no such page.');
      if (!may(me, role)) throw new Error(`This page is for an ${role}. Ask an admin to change your role.`);
      const site = await api('get', 'fleet', { signal });
      const atPlainDoor = Boolean(site.role) && !manages(site.role);
      if (atPlainDoor && [enrolPage, rulePage].includes(page)) throw new Error(atManagers(site));
      const visit = { me: { ...me, atPlainDoor }, site, id: decodeURIComponent(id), query: new URLSearchParams(query), signal, reload: () => show(true) };
      content = [siteNotice(section, site), ...await page(visit)];
    } catch (error) {
      content = [heading(section ?? 'Lintel'), empty('alert', 'This page cannot be shown', explain(error), button('Try again', show))];
    }
    if (signal.aborted) return;
    fill(main, ...content);
    main.removeAttribute('aria-busy');
    main.focus({ preventScroll: true });
    if (!again) scrollTo(0, 0);
  }
  addEventListener('hashchange', () => show());
  void show();
}
