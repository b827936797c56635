import { execFileSync } from "node:child_process";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { beforeAll, describe, expect, it } from "vitest";
import { openMp3, openRecording, openWav } from "../../../src/providers/local-ai/speech/recording.js";
import { folder } from "../../support/folder.js";
import { speak, toMp3 } from "../../support/speech.js";

const root = folder();
const at = (name) => join(root, name);
const reader = (bytes) => async (position, length) => bytes.subarray(position, position + length);
const BYTES_PER_SECOND = 22_050 * 2;
let wav: Buffer;
let seconds: number;

beforeAll(() => {
  speak(at("a.wav"), 1);
  wav = readFileSync(at("a.wav"));
  seconds = (wav.length - 44) / BYTES_PER_SECOND;
});

describe("a WAV", () => {
  it("is cut into files that hold exactly those samples", async () => {
    const recording = await openRecording(root, "a.wav");
    expect(recording.seconds).toBe(seconds);
    expect((await recording.slice(0, seconds)).equals(wav)).toBe(true);
    const second = (await recording.slice(2, 3)).subarray(44);
    expect(second.equals(wav.subarray(44 + 2 * BYTES_PER_SECOND, 44 + 3 * BYTES_PER_SECOND))).toBe(true);
  });

  it.each([0, 0x7ffff000, 0xffffffff])(
    "is read whole after an odd-sized chunk, with a stated size of %i",
    async (size) => {
      const bytes = Buffer.concat([wav.subarray(0, 36), Buffer.from("LIST\x03\0\0\0abc\0"), wav.subarray(36)]);
      bytes.writeUInt32LE(size, 52);
      expect((await openWav(reader(bytes), bytes.length)).seconds).toBe(seconds);
    },
  );
});

describe("an MP3", () => {
  it.each([
    ["variable rate", ["-V", "4"]],
    ["MPEG 1 with a large tag", ["--resample", "44.1", "-b", "128", "--tt", "Talk", "--pad-id3v2-size", "200000"]],
    ["MPEG 2.5", ["--resample", "8", "-b", "16"]],
  ])("is timed and cut by its frames: %s", async (_name, options) => {
    toMp3(at("a.wav"), at("named-wrongly.wav"), options);
    const recording = await openRecording(root, "named-wrongly.wav");
    expect(Math.abs(recording.seconds - seconds)).toBeLessThan(0.3);
    writeFileSync(at("slice.mp3"), await recording.slice(2, 6));
    execFileSync("lame", ["--quiet", "--decode", at("slice.mp3"), at("slice.wav")], { stdio: "ignore" });
    const decodedSeconds = statSync(at("slice.wav")).size / readFileSync(at("slice.wav")).readUInt32LE(28);
    expect(Math.abs(decodedSeconds - 4)).toBeLessThan(0.5);
  });

  it("is followed through many blocks, and past damage", async () => {
    toMp3(at("a.wav"), at("a.mp3"), ["-b", "160", "-t"]);
    const one = readFileSync(at("a.mp3"));
    const bytes = Buffer.concat(
      Array(20)
        .fill([one, Buffer.from("not audio")])
        .flat(),
    );
    expect((await openMp3(reader(bytes), bytes.length)).seconds).toBeCloseTo(
      20 * (await openMp3(reader(one), one.length)).seconds,
    );
  });
});

it("takes no other bytes for audio, and never fails on a damaged header", async () => {
  await fc.assert(
    fc.asyncProperty(fc.uint8Array({ maxLength: 2000, size: "max" }), fc.nat(44), async (noise, kept) => {
      expect(await openMp3(reader(Buffer.from(noise)), noise.length)).toBeUndefined();
      const bytes = Buffer.concat([wav.subarray(0, kept), noise]);
      expect((await openWav(reader(bytes), bytes.length))?.seconds ?? 0).toBeLessThan(Infinity);
    }),
  );
});
