import { availableParallelism } from "node:os";
import { afterEach, describe, expect, it, vi } from "vitest";
import { cgroupCores, chosenThreads, usableCores, watchFreeCores } from "../../../src/models/local/threads.js";
import { folder } from "../../support/folder.js";

afterEach(() => vi.unstubAllEnvs());

describe("threads", () => {
  it("takes the tightest cgroup v2 quota on the way up", () => {
    const root = folder({
      "proc/self/cgroup": "0::/pod/job\n",
      "sys/fs/cgroup/pod/job/cpu.max": "max 100000\n",
      "sys/fs/cgroup/pod/cpu.max": "250000 100000\n",
    });
    expect(cgroupCores(root)).toBe(2.5);
  });

  it("reads a cgroup v1 quota that a container sees at the top", () => {
    const root = folder({
      "proc/self/cgroup": "5:cpuset:/docker/a\n4:cpu,cpuacct:/docker/a\n",
      "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us": "300000\n",
      "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us": "100000\n",
    });
    expect(cgroupCores(root)).toBe(3);
  });

  it("finds no limit where there are no control groups", () => {
    expect(cgroupCores(folder())).toBe(Infinity);
  });

  it("stays within the cores unless told otherwise", () => {
    vi.stubEnv("TOOLTRIAL_THREADS", "");
    expect(usableCores(999)).toBeLessThanOrEqual(availableParallelism());
    expect([usableCores(1), chosenThreads()]).toEqual([1, undefined]);
    vi.stubEnv("TOOLTRIAL_THREADS", "7");
    expect([chosenThreads(), chosenThreads(3)]).toEqual([7, 3]);
  });

  it("refuses a count that is not a whole number", () => {
    vi.stubEnv("TOOLTRIAL_THREADS", "many");
    expect(() => chosenThreads()).toThrow('TOOLTRIAL_THREADS is "many"');
  });

  it("gives up cores that others use, and takes them back", () => {
    let [now, available] = [0, 0];
    const freeCores = watchFreeCores({ nowMs: () => now, availableMs: () => available });
    const spend = (ms, cores) => {
      now += ms;
      available += ms * cores;
      return freeCores();
    };
    expect([spend(10, 0.1), spend(2000, 1.3), spend(2000, 0.4), spend(2000, 3.9)]).toEqual([Infinity, 1, 1, 4]);
  });
});
