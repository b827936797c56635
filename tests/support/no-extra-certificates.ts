// Node 20 reads this file at every start, which more than doubles the start's cost. The programs that these tests start
// reach only stand-ins. The test's own process keeps the certificates, so it can still fetch a model through a proxy.
delete process.env.NODE_EXTRA_CA_CERTS;
