fn main() {
    std::process::exit(rke2_install::run(std::env::args_os().skip(1)));
}
