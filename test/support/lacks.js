// The tests that cannot run under Wine or on exFAT, each under what is lacking there. Only those runs load this file.
import { beforeEach } from 'vitest';

/** For each lack, tests as `FILE > a part of the title`. */
const WINE = {};

const EXFAT = {};

const [where, lacks] = process.env.UNDER_WINE ? ['Wine', WINE] : ['exFAT', EXFAT];

beforeEach(({ task, skip }) => {
  const isThisTest = (entry) => {
    const [file, title = ''] = entry.split(' > ');
    return task.file.name === `test/${file}.test.js` && task.fullTestName.includes(title);
  };
  const [lack] = Object.entries(lacks).find(([, tests]) => tests.some(isThisTest)) ?? [];
  if (lack) skip(`${where} lacks ${lack}`);
});
