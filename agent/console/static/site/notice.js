// What the pages of people and doors must say when the device is one of a site's.

import { h } from '../public/dom.js';
import { atManagers } from './words.js';

/**
 * @param {string | undefined} section
 * @param {import('../public/api.js').Schemas['Fleet']} site
 * @returns {HTMLElement | false}
 */
export function siteNotice(section, site) {
  if (section !== 'Doors' && section !== 'People') return false;
  const notice = (/** @type {string} */ tone, /** @type {string} */ text) => h('p', { class: `notice ${tone}` }, text, ' ', h('a', { href: '#/site' }, 'See the site'));
  if (site.role === 'expelled') return notice('bad', 'This device has been expelled from its site, and lets nobody in.');
  if (site.lockdown) return notice('warn', 'The whole site is in lockdown.');
  if (site.role === 'door') return notice('neutral', atManagers(site));
  return Boolean(site.role) && section === 'Doors' && notice('neutral', 'Rules hold at every device of the site. A lockdown here holds only at this one.');
}
