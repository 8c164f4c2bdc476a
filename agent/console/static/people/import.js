// The page that imports people from a spreadsheet, and exports them. Nothing changes until a dry run has been seen.

import { api, url } from '../public/api.js';
import { fill, h } from '../public/dom.js';
import { explain } from '../public/form.js';
import { dropZone } from '../ui/drop.js';
import { count, line } from '../ui/format.js';
import { back, badge, button, card, heading, link, row, symbol } from '../ui/parts.js';
import { newest } from '../ui/refresh.js';
import { complain } from '../ui/toast.js';
import { readingOptions, withoutFlags } from './import-options.js';

/** @typedef {import('../public/api.js').Schemas['Imported']} Imported */

const largest = 15 * 1024 * 1024;

/** @type {Record<string, string | undefined>} */
const changeNames = { from: 'first day', until: 'last day' };

/** @type {import('../shell.js').Page} */
export async function importPage({ me, signal }) {
  /** @type {File | undefined} A copy, so that what is imported is what was tried. */
  let sheet;
  const result = h('div', { class: 'stack', role: 'status' });
  const options = readingOptions(() => rehearse().catch(complain));

  const rehearse = newest(signal, async (signal) => {
    if (!sheet) return;
    const [body, params] = [sheet, options.value()];
    const run = async (/** @type {boolean} */ dry_run) => {
      fill(result, card(body.name, null, h('progress', { ariaLabel: dry_run ? 'Checking' : 'Importing' })));
      const shown = await api('post', 'access/import', { params: { ...params, dry_run }, body, signal }).then(
        (imported) => outcomeCard(body.name, imported, () => run(false)),
        (error) => {
          signal.throwIfAborted();
          options.offer(error.message);
          return problemsCard(body.name, error.message);
        });
      fill(result, shown);
      result.scrollIntoView({ block: 'nearest' });
    };
    await run(true);
  });

  /** @param {File} [file] */
  async function take(file) {
    if (!file) return;
    if (file.size > largest) throw new Error('The file is over 15 MB. Import it in parts.');
    sheet = new File([await file.arrayBuffer()], file.name);
    await rehearse();
  }

  const input = h('input', { name: 'sheet', type: 'file', accept: '.csv,.tsv,.txt,text/csv,text/plain', hidden: true });
  input.onchange = () => take(input.files?.[0]).catch(complain).finally(() => (input.value = ''));
  const target = dropZone('Drop a CSV file here', 'You will see what it would change before anything does.',
    [button('Choose a file', () => input.click(), { class: 'primary' }), input], (transfer) => take(transfer.files[0]), signal);
  const download = Object.assign(link('Export everyone', url('access/export'), { icon: 'download' }), { download: '' });
  return [
    back('People', '#/people'),
    heading('Import and export'),
    h('div', { class: 'split even' },
      !me.atPlainDoor && h('div', { class: 'stack' }, h('div', { class: 'card stack' }, target, options.element), result),
      h('div', { class: 'stack' }, formatCard(), card('Export', null,
        h('p', { class: 'quiet' }, 'The file imports again as it is. It holds the cards’ numbers, which are enough to copy them, so keep it as you would keys.'),
        h('div', { class: 'actions' }, download)))),
  ];
}

function formatCard() {
  return card('What the sheet holds', null,
    h('pre', { tabIndex: 0, ariaLabel: 'An example of a sheet' }, 'name,groups,cards,until\nAda,Staff,212:7041,2027-12-31\nGrace,Staff,0013900674,'),
    h('p', { class: 'quiet' }, 'Only the name is needed. There may also be doors, from, suspended, and a consent’s columns, which an export shows. People are found by name, and added if they are new. A column that is left out changes nothing, an empty cell clears its value (but never a consent), and nobody is removed.'));
}

/**
 * @param {string} file
 * @param {Imported} imported
 * @param {() => Promise<void>} commit
 */
function outcomeCard(file, { dry_run, added, changed, unchanged, new_groups, rows }, commit) {
  const total = added + changed;
  const tally = line(`${added.toLocaleString()} new`, `${changed.toLocaleString()} changed`, `${unchanged.toLocaleString()} as before`);
  const title = !total ? 'There is nothing to change' : dry_run ? 'Ready. Nothing has changed yet' : `${count(total, 'person', 'people')} imported`;
  return card(file, null,
    h('ul', { class: 'rows' }, row(symbol('check', dry_run ? 'neutral' : 'good'), title, tally)),
    new_groups.length > 0 && h('p', {}, `New groups: ${new_groups.join(', ')}`),
    h('div', { class: 'actions' }, dry_run ? total > 0 && button(`Import ${count(total, 'person', 'people')}`, commit, { class: 'primary' }) : link('See the people', '#/people', { class: 'primary' })),
    dry_run && h('ul', { class: 'rows' }, ...rows.map(({ line: at, name, new: isNew, changes }) =>
      row(null, name, line(`Line ${at}`, changes.map((part) => changeNames[part] ?? part).join(', ')), isNew ? badge('New', 'good') : badge('Changed', 'warn')))),
    dry_run && total > rows.length && h('small', {}, `And ${(total - rows.length).toLocaleString()} more.`));
}

/**
 * @param {string} file
 * @param {string} message The server's, which has a line for each bad row.
 */
function problemsCard(file, message) {
  const [first, ...lines] = withoutFlags(message).split('\n');
  return card(file, null,
    h('p', { class: 'notice bad' }, lines.length ? 'Nothing was imported. Mend these rows, and choose the file again.' : explain(first)),
    h('ul', { class: 'rows problems' }, ...lines.map((text) => {
      const [, at, cause] = /^line (\d+): (.*)/.exec(text) ?? [];
      return at ? row(null, `Line ${at}`, explain(cause)) : row(null, explain(text), null);
    })));
}
