import { decompressRTF } from '@kenjiuno/decompressrtf';
import library, { type FieldsData } from '@kenjiuno/msgreader';
import { codecFor } from '../../text/codec.js';
import { damaged, encryptedMail } from '../failures.js';
import type { InputFile } from '../jobs.js';
import { decodeMarkup } from '../markup/tree.js';
import { collectText, type LineWriter } from '../text-sink.js';
import { asBuffer } from '../zip.js';
import { type Message, writeMessage } from './message.js';

const MsgReader = library.default;
/** The code pages that are not known as "cp" and their number. */
const CODE_PAGES: Record<number, string> = {
  20127: 'cp1252',
  20866: 'koi8-r',
  50220: 'cp932',
  51932: 'euc-jp',
  51949: 'euc-kr',
  54936: 'gb18030',
  65001: 'utf-8',
};

/** Reads an Outlook message. */
export async function readMsg({ bytes, name }: InputFile, sink: LineWriter): Promise<void> {
  const parse = (ansiEncoding?: string): FieldsData => {
    const reader = new MsgReader(new DataView(bytes.buffer, bytes.byteOffset, bytes.length));
    reader.parserConfig = { ansiEncoding };
    return reader.getFileData();
  };
  const first = parse();
  if (first.error || !(first.messageClass ?? first.subject ?? first.body)) throw damaged(name);
  // A message that is only signed has a longer class.
  if (/^IPM\.Note\.SMIME$/i.test(first.messageClass ?? '') && !first.body) throw encryptedMail(name);
  const codePage = first.messageCodepage ?? (first.internetCodepage === 65_001 ? undefined : first.internetCodepage);
  await writeMessage(await messageOf(parse((await labelOf(codePage)) ?? 'cp1252'), name), sink);
}

async function labelOf(codePage = 0): Promise<string | undefined> {
  const label =
    CODE_PAGES[codePage] ??
    (codePage > 28_590 && codePage < 28_606 ? `iso-8859-${codePage - 28_590}` : `cp${codePage}`);
  return codecFor(label).then(
    () => label,
    () => undefined,
  );
}

async function messageOf(fields: FieldsData, name: string): Promise<Message> {
  const person = (shown?: string, address?: string): string =>
    shown && address && shown !== address ? `${shown} <${address}>` : shown || (address ?? '');
  const recipients = (type: string): string =>
    (fields.recipients ?? [])
      .filter(({ recipType = 'to' }) => recipType === type)
      .map((each) => person(each.name, each.smtpAddress ?? each.email))
      .join(', ');
  const html = fields.bodyHtml ?? (await htmlOf(fields));
  return {
    headers: {
      Subject: fields.subject,
      From: person(fields.senderName, fields.senderSmtpAddress ?? fields.senderEmail),
      To: recipients('to'),
      Cc: recipients('cc'),
      Bcc: recipients('bcc'),
      Date: fields.clientSubmitTime ?? fields.messageDeliveryTime,
      'Message-ID': fields.messageId,
      Start: fields.apptStartWhole,
      End: fields.apptEndWhole,
      Location: fields.apptLocation,
      Company: fields.companyName,
      Email: fields.email1EmailAddress,
      Phone: [fields.businessTelephoneNumber, fields.mobileTelephoneNumber, fields.homeTelephoneNumber]
        .filter(Boolean)
        .join(', '),
      Address: fields.postalAddress,
    },
    text: fields.body || (html ? undefined : await rtfTextOf(fields, name)),
    html,
    attachments: (fields.attachments ?? []).map(({ innerMsgContentFields: inner, ...each }) => ({
      name: each.fileName ?? each.fileNameShort ?? each.name,
      mediaType: each.attachMimeTag,
      bytes: each.contentLength,
      open: inner && (() => messageOf(inner, name)),
    })),
  };
}

async function htmlOf({ html, internetCodepage }: FieldsData): Promise<string | undefined> {
  if (!html) return undefined;
  const label = await labelOf(internetCodepage);
  return label ? (await codecFor(label)).decode(asBuffer(html)) : decodeMarkup(asBuffer(html));
}

async function rtfTextOf({ compressedRtf }: FieldsData, name: string): Promise<string | undefined> {
  if (!compressedRtf) return undefined;
  const { readRtf } = await import('../word/rtf.js');
  const bytes = Uint8Array.from(decompressRTF([...compressedRtf]));
  return (await collectText((sink) => readRtf({ bytes, name }, sink))).text;
}
