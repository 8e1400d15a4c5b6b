//! A password in a URL is on no command line, and does not outlast RKE2.
