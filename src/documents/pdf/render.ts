import { damaged, noSuchPage } from '../failures.js';
import { toJpeg } from '../image/scale.js';
import type { FittedImage, InputFile } from '../jobs.js';
import { MAX_IMAGE_SIDE } from '../limits.js';
import { Engine } from './engine.js';

const POINTS_AN_INCH = 72;
const DOTS_AN_INCH = 150;
const MIN_LONG_SIDE = 1000;
const WHITE = 0xffffffff;
const WITH_ANNOTATIONS = 0x01;
const RED_FIRST = 0x10;

export function renderPdfPage(source: InputFile, number: number, maxBytes: number): Promise<FittedImage> {
  return Engine.open(source, (engine, document) =>
    engine.withForm(document, (form) => {
      const { api } = engine;
      const count = api.FPDF_GetPageCount(document);
      if (!Number.isInteger(number) || number < 1 || number > count) throw noSuchPage(source.name, number, count);
      const page = api.FPDF_LoadPage(document, number - 1);
      if (!page) throw damaged(source.name);
      api.FORM_OnAfterLoadPage(page, form);

      const [width, height] = sizeInPixels(api.FPDF_GetPageWidthF(page), api.FPDF_GetPageHeightF(page));
      const bitmap = api.FPDFBitmap_Create(width, height, 1);
      api.FPDFBitmap_FillRect(bitmap, 0, 0, width, height, WHITE);
      api.FPDF_RenderPageBitmap(bitmap, page, 0, 0, width, height, 0, WITH_ANNOTATIONS | RED_FIRST);
      api.FPDF_FFLDraw(form, bitmap, page, 0, 0, width, height, 0, WITH_ANNOTATIONS | RED_FIRST);
      engine.expectMemory();
      const data = engine.bytesAt(api.FPDFBitmap_GetBuffer(bitmap), 4 * width * height);
      const jpeg = toJpeg({ data, width, height }, 1, source.name, maxBytes);

      api.FPDFBitmap_Destroy(bitmap);
      api.FORM_OnBeforeClosePage(page, form);
      api.FPDF_ClosePage(page);
      const note = `Page ${number} of ${count} is shown as a ${jpeg.width}x${jpeg.height} JPEG.`;
      return { data: jpeg.data, mimeType: 'image/jpeg', notes: [note] };
    }),
  );
}

function sizeInPixels(width: number, height: number): [number, number] {
  const long = Math.max(width, height);
  const scale = Math.min(Math.max(DOTS_AN_INCH / POINTS_AN_INCH, MIN_LONG_SIDE / long), MAX_IMAGE_SIDE / long);
  return [Math.max(1, Math.round(width * scale)), Math.max(1, Math.round(height * scale))];
}
