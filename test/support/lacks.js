// The tests that cannot run under Wine or on exFAT, each under what is lacking there. Only those runs load this file.
import { beforeEach } from 'vitest';

/** For each lack, tests as `FILE > a part of the title`. */
const WINE = {
  'connections to the loopback address': [
    "library/hosts > over HTTP a client's roots grant nothing",
    'library/hosts > under createMcpHandler',
    'http/calls',
    'resources/resources > http, ',
    'resources/resources > legacy HTTP',
    'http/client-names',
    'http/admission > a request needs the token',
    'http/admission > only an allowed origin',
    'http/admission > with no token set',
    'http/admission > health is open',
    'http/admission > the rate is limited',
    'http/admission > calls in flight are limited',
    'http/admission > HTTPS works',
  ],
  'symbolic links and junctions': [
    'library/files > importing it prints',
    'library/samples > prints what its comments say',
    'library/samples > serves a client inside its roots',
    'library/samples > a strict consumer compiles',
    'library/files > isPathAllowed follows links',
  ],
  'a lookup of names that does not read the whole folder each time': [
    'reading/huge > 50,000 entries',
    'parts/folder-map > whatever the tree',
  ],
  'a rename that changes only letter case': ['changes/letter-case > changes only the case'],
};

const EXFAT = {
  'symbolic links': [
    'changes/tools > move and delete act on a link',
    'changes/file-systems > a move across file systems keeps everything',
    'changes/format-1',
  ],
  'hard links': [
    'changes/tools > a hard link is never written through',
    'changes/crash > between its link and its unlink',
    'changes/crash > is settled by a running server',
  ],
  'modes and owners': [
    'changes/tools > renames 400 uses in 80 files',
    'changes/as-written > deletes, creates and sets a mode',
    'changes/file-systems > mode and owner',
    'changes/file-systems > an ordinary user',
    'changes/store > is private',
  ],
  'access lists and attributes': ['changes/attributes'],
  'files with holes': ['changes/retention > takes any size'],
  'names that are not Unicode': ['changes/undo > not UTF-8', 'changes/as-written > not UTF-8'],
};

const [where, lacks] = process.env.UNDER_WINE ? ['Wine', WINE] : ['exFAT', EXFAT];

beforeEach(({ task, skip }) => {
  const isThisTest = (entry) => {
    const [file, title = ''] = entry.split(' > ');
    return task.file.name === `test/${file}.test.js` && task.fullTestName.includes(title);
  };
  const [lack] = Object.entries(lacks).find(([, tests]) => tests.some(isThisTest)) ?? [];
  if (lack) skip(`${where} lacks ${lack}`);
});
