import { execFileSync } from "node:child_process";

const MIDDLE = [
  "The children walked to school along the river.",
  "Our train leaves the station at seven in the evening.",
  "She bought bread and apples at the market.",
  "The doctor told him to rest for a week.",
  "We painted the kitchen yellow last summer.",
  "A small boat was waiting near the bridge.",
  "The teacher asked a very difficult question.",
  "My brother plays the piano every Sunday.",
  "They opened a new library in the city.",
  "The president will speak on television tonight.",
  "Please remember to close the window.",
  "The company hired twenty people this year.",
  "He forgot his umbrella in the restaurant.",
  "The mountains are covered with snow in winter.",
  "Everyone enjoyed the music at the party.",
  "The computer needs a new battery.",
  "I would like a cup of coffee with milk.",
  "The police found the car behind the hospital.",
  "Our neighbours are travelling around the world.",
  "The meeting has been moved to Thursday afternoon.",
  "She is writing a book about history.",
  "The farmer keeps horses and chickens.",
  "You can see the ocean from the hotel.",
  "The students finished their homework early.",
  "The airport was closed because of the storm.",
  "My grandmother grows flowers in her garden.",
  "The museum is open every day except Monday.",
  "We should leave before the traffic gets heavy.",
  "The football match ended without a goal.",
];

export const OPENING = "Good morning, and welcome to the program.";
export const CLOSING = "Thank you for listening, and good night.";

/** Writes a WAV of `OPENING`, some sentences (all of them make over 90 seconds) and `CLOSING`. */
export function speak(file, sentences = MIDDLE.length) {
  execFileSync("espeak-ng", [
    "-v",
    "en-us",
    "-s",
    "140",
    "-w",
    file,
    [OPENING, ...MIDDLE.slice(0, sentences), CLOSING].join(" "),
  ]);
}

export function toMp3(wav, mp3, options = ["-V", "4"]) {
  execFileSync("lame", ["--quiet", ...options, wav, mp3]);
}
