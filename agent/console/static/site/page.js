// The Site page: the devices that share their people, and all their events.

import { api } from '../public/api.js';
import { tabbed } from '../ui/tabbed.js';
import { aloneTab } from './alone.js';
import { devicesTab } from './devices.js';
import { siteEventsTab } from './events.js';
import { manages } from './words.js';

/** @type {import('../shell.js').Page} */
export async function sitePage(visit) {
  const { role } = await api('get', 'fleet', { signal: visit.signal });
  /** @type {[id: string, label: string, page: import('../shell.js').Page][]} */
  const parts = [['', 'Devices', role ? devicesTab : aloneTab], ['events', 'All events', siteEventsTab]];
  return tabbed('Site', manages(role) ? parts : parts.slice(0, 1), visit);
}
