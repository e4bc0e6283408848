"""How fast each detector learns generated rooms."""
