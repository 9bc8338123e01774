import PostalMime, { type Address, type RawEmail } from 'postal-mime';
import { damaged, encryptedMail } from '../failures.js';
import { isMail } from '../formats/signatures.js';
import type { InputFile } from '../jobs.js';
import type { LineWriter } from '../text-sink.js';
import { type Message, writeMessage } from './message.js';

const ENCRYPTED = /^\s*(?:multipart\/encrypted|application\/(?:x-)?pkcs7-mime(?!.*signed-data))/is;

export async function readEml({ bytes, name }: InputFile, sink: LineWriter): Promise<void> {
  if (!isMail(bytes)) throw damaged(name);
  const start = Buffer.from(bytes.subarray(0, 1000)).toString('latin1');
  const skipped = /^(?:\xef\xbb\xbf)?\s*(?:From .*\r?\n)?/.exec(start)?.[0].length;
  const { isEncrypted, ...message } = await parse(bytes.slice(skipped));
  if (isEncrypted) throw encryptedMail(name);
  await writeMessage(message, sink);
}

async function parse(raw: RawEmail): Promise<Message & { isEncrypted: boolean }> {
  const mail = await PostalMime.parse(raw, { forceRfc822Attachments: true });
  const header = (name: string): string | undefined => mail.headers.find(({ key }) => key === name)?.value;
  return {
    isEncrypted: ENCRYPTED.test(header('content-type') ?? ''),
    headers: {
      Subject: mail.subject,
      From: addresses(mail.from && [mail.from]),
      To: addresses(mail.to),
      Cc: addresses(mail.cc),
      Bcc: addresses(mail.bcc),
      'Reply-To': addresses(mail.replyTo),
      Date: header('date'),
      'Message-ID': mail.messageId,
    },
    text: mail.text,
    html: mail.html,
    attachments: mail.attachments.map(({ filename, mimeType, content }) => ({
      name: filename ?? undefined,
      mediaType: mimeType,
      bytes: Buffer.byteLength(content),
      open: mimeType === 'message/rfc822' ? () => parse(content) : undefined,
    })),
  };
}

function addresses(list: Address[] = []): string {
  const describe = ({ name, address, group }: Address): string =>
    group ? `${name}: ${addresses(group)};` : name && address ? `${name} <${address}>` : name || (address ?? '');
  return list.map(describe).join(', ');
}
