mod api_server;
mod crds;
mod reference;
